package envs

import "github.com/hba2c/hba2c"

// MountainCar drives a weak car out of a valley, by rocking it back and forth.
func MountainCar() hba2c.Env { return newTask(mountainCar{}) }

// MountainCarContinuous is MountainCar with a throttle that costs fuel.
func MountainCarContinuous() hba2c.Env { return newTask(continuousCar{}) }

type (
	mountainCar   struct{ valley }
	continuousCar struct{ valley }
	valley        struct{}
)

const (
	leftWall, rightWall, maxSpeed = -1.2, 0.6, 0.07
	discreteGoal, continuousGoal  = 0.5, 0.45
)

func (v mountainCar) spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "MountainCar-v0", TimeLimit: 200, Threshold: new(-110.0),
		Observation: v.fields(), Action: []hba2c.Field{hba2c.Discrete("push", 3)},
	}
}

func (v mountainCar) step(s *state, a hba2c.Action, obs []float64) (float64, bool) {
	reached := v.drive(s, 0.001*float64(a.Discrete[0]-1), discreteGoal)
	v.observe(s, obs)
	return -1, reached
}

func (v continuousCar) spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "MountainCarContinuous-v0", TimeLimit: 999, Threshold: new(90.0),
		Observation: v.fields(), Action: []hba2c.Field{hba2c.Box("throttle", -1, 1, 1)},
	}
}

func (v continuousCar) step(s *state, a hba2c.Action, obs []float64) (float64, bool) {
	throttle := a.Continuous[0]
	reached := v.drive(s, 0.0015*clamp(throttle, -1, 1), continuousGoal)
	s[0], s[1] = float64(float32(s[0])), float64(float32(s[1])) // as Gymnasium stores them
	v.observe(s, obs)
	fuel := 0.1 * throttle * throttle
	if reached {
		return 100 - fuel, true
	}
	return -fuel, false
}

func (valley) fields() []hba2c.Field {
	return []hba2c.Field{hba2c.Box("position", leftWall, rightWall), hba2c.Box("velocity", -maxSpeed, maxSpeed)}
}

func (valley) start() (low, high state) { return state{-0.6}, state{-0.4} }

func (valley) drive(s *state, force, goal float64) (reached bool) {
	_, slope := sinCos(3 * s[0])
	s[1] = clamp(s[1]+force-0.0025*slope, -maxSpeed, maxSpeed)
	s[0] = clamp(s[0]+s[1], leftWall, rightWall)
	if s[0] == leftWall && s[1] < 0 {
		s[1] = 0
	}
	return s[0] >= goal && s[1] >= 0
}

func (valley) observe(s *state, obs []float64) { obs[0], obs[1] = s[0], s[1] }
