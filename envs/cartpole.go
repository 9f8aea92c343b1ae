package envs

import (
	"math"

	"github.com/hba2c/hba2c"
)

// CartPole balances a pole on a cart by pushing left or right.
func CartPole() hba2c.Env { return newTask(cartPole{}) }

type cartPole struct{}

const (
	trackLimit = 2.4
	poleLimit  = 12 * 2 * math.Pi / 360
)

func (cartPole) spec() hba2c.Spec {
	inf := math.Inf(1)
	return hba2c.Spec{
		Name: "CartPole-v1", TimeLimit: 500, Threshold: new(475.0),
		Observation: []hba2c.Field{
			hba2c.Box("position", -2*trackLimit, 2*trackLimit), hba2c.Box("velocity", -inf, inf),
			hba2c.Box("angle", -2*poleLimit, 2*poleLimit), hba2c.Box("angular_velocity", -inf, inf),
		},
		Action: []hba2c.Field{hba2c.Discrete("push", 2)},
	}
}

func (cartPole) start() (low, high state) {
	return state{-0.05, -0.05, -0.05, -0.05}, state{0.05, 0.05, 0.05, 0.05}
}

func (c cartPole) step(s *state, a hba2c.Action, obs []float64) (float64, bool) {
	const gravity, poleMass, mass, halfLength, dt = 9.8, 0.1, 1.1, 0.5, 0.02
	sin, cos := sinCos(s[2])
	push := (float64(20*a.Discrete[0]-10) + poleMass*halfLength*s[3]*s[3]*sin) * (1 / mass)
	spin := (gravity*sin - cos*push) / (halfLength * (4.0/3 - poleMass/mass*cos*cos))
	acceleration := push - poleMass*halfLength/mass*spin*cos
	s[0], s[1], s[2], s[3] = s[0]+dt*s[1], s[1]+dt*acceleration, s[2]+dt*s[3], s[3]+dt*spin
	c.observe(s, obs)
	return 1, math.Abs(s[0]) > trackLimit || math.Abs(s[2]) > poleLimit
}

func (cartPole) observe(s *state, obs []float64) {
	obs[0], obs[1], obs[2], obs[3] = s[0], s[1], s[2], s[3]
}
