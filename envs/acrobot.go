package envs

import (
	"math"

	"github.com/hba2c/hba2c"
)

// Acrobot swings the tip of two hanging links above a line, with a motor at
// the elbow only.
func Acrobot() hba2c.Env { return newTask(acrobot{}) }

type acrobot struct{}

const maxShoulderSpin, maxElbowSpin = 4 * math.Pi, 9 * math.Pi

func (acrobot) spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "Acrobot-v1", TimeLimit: 500, Threshold: new(-100.0),
		Observation: []hba2c.Field{
			hba2c.Box("cos_shoulder", -1, 1), hba2c.Box("sin_shoulder", -1, 1),
			hba2c.Box("cos_elbow", -1, 1), hba2c.Box("sin_elbow", -1, 1),
			hba2c.Box("shoulder_velocity", -maxShoulderSpin, maxShoulderSpin), hba2c.Box("elbow_velocity", -maxElbowSpin, maxElbowSpin),
		},
		Action: []hba2c.Field{hba2c.Discrete("torque", 3)},
	}
}

func (acrobot) start() (low, high state) {
	return state{-0.1, -0.1, -0.1, -0.1}, state{0.1, 0.1, 0.1, 0.1}
}

// step is one step of the classical Runge-Kutta method.
func (c acrobot) step(s *state, action hba2c.Action, obs []float64) (float64, bool) {
	const dt = 0.2
	torque := float64(action.Discrete[0] - 1)
	a, b, da, db := s[0], s[1], s[2], s[3]
	dda1, ddb1 := linkAccelerations(a, b, da, db, torque)
	da2, db2 := da+dt/2*dda1, db+dt/2*ddb1
	dda2, ddb2 := linkAccelerations(a+dt/2*da, b+dt/2*db, da2, db2, torque)
	da3, db3 := da+dt/2*dda2, db+dt/2*ddb2
	dda3, ddb3 := linkAccelerations(a+dt/2*da2, b+dt/2*db2, da3, db3, torque)
	da4, db4 := da+dt*dda3, db+dt*ddb3
	dda4, ddb4 := linkAccelerations(a+dt*da3, b+dt*db3, da4, db4, torque)
	s[0], s[1] = wrap(a+dt/6*(da+2*da2+2*da3+da4)), wrap(b+dt/6*(db+2*db2+2*db3+db4))
	s[2] = clamp(da+dt/6*(dda1+2*dda2+2*dda3+dda4), -maxShoulderSpin, maxShoulderSpin)
	s[3] = clamp(db+dt/6*(ddb1+2*ddb2+2*ddb3+ddb4), -maxElbowSpin, maxElbowSpin)
	c.observe(s, obs)
	if height := -obs[0] - (obs[0]*obs[2] - obs[1]*obs[3]); height > 1 {
		return 0, true
	}
	return -1, false
}

// linkAccelerations is for unit masses, lengths and inertias, centres of mass at
// 0.5, and gravity 9.8. The shoulder's angle is a, and the elbow's is b.
func linkAccelerations(a, b, da, db, torque float64) (dda, ddb float64) {
	sinA, cosA := sinCos(a)
	sinB, cosB := sinCos(b)
	inertia, coupling := 3.5+cosB, 1.25+0.5*cosB
	outer := 4.9 * (sinA*cosB + cosA*sinB)
	inner := outer + 14.7*sinA - sinB*db*(0.5*db+da)
	drive := torque - 0.5*da*da*sinB - outer
	scale := 1 / (1.25*inertia - coupling*coupling)
	return -(coupling*drive + 1.25*inner) * scale, (inertia*drive + coupling*inner) * scale
}

func (acrobot) observe(s *state, obs []float64) {
	obs[1], obs[0] = sinCos(s[0])
	obs[3], obs[2] = sinCos(s[1])
	obs[4], obs[5] = s[2], s[3]
}
