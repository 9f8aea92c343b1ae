package envs

import (
	"math"

	"github.com/hba2c/hba2c"
)

// Pendulum swings a pendulum up with a weak motor, and holds it there.
func Pendulum() hba2c.Env { return newTask(pendulum{}) }

type pendulum struct{}

const maxTorque, maxSpin = 2, 8

func (pendulum) spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "Pendulum-v1", TimeLimit: 200,
		Observation: []hba2c.Field{
			hba2c.Box("cos_angle", -1, 1), hba2c.Box("sin_angle", -1, 1), hba2c.Box("angular_velocity", -maxSpin, maxSpin),
		},
		Action: []hba2c.Field{hba2c.Box("torque", -maxTorque, maxTorque, 1)},
	}
}

func (pendulum) start() (low, high state) { return state{-math.Pi, -1}, state{math.Pi, 1} }

func (p pendulum) step(s *state, a hba2c.Action, obs []float64) (float64, bool) {
	const gravity, dt = 10, 0.05
	torque, angle := clamp(a.Continuous[0], -maxTorque, maxTorque), wrap(s[0])
	cost := angle*angle + 0.1*s[1]*s[1] + 0.001*torque*torque
	sin, _ := sinCos(s[0])
	s[1] = clamp(s[1]+(1.5*gravity*sin+3*torque)*dt, -maxSpin, maxSpin)
	s[0] += s[1] * dt
	p.observe(s, obs)
	return -cost, false
}

func (pendulum) observe(s *state, obs []float64) {
	obs[1], obs[0] = sinCos(s[0])
	obs[2] = s[1]
}
