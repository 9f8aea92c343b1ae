package main

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// A room should be kept at 21 °C. A step is ten minutes, and an episode a day.
type room struct{ inside, outside float64 }

func newRoom() *room { return new(room) }

func (r *room) Spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "Thermostat", TimeLimit: 144,
		Observation: []hba2c.Field{hba2c.Box("inside_celsius", -10, 55), hba2c.Box("outside_celsius", -10, 15)},
		Action:      []hba2c.Field{hba2c.Box("heater_watts", 0, 2000)},
	}
}

func (r *room) Reset(rng *rand.Rand, obs []float64) error {
	r.inside, r.outside = 15+10*rng.Float64(), -10+25*rng.Float64()
	obs[0], obs[1] = r.inside, r.outside
	return nil
}

func (r *room) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	r.inside += a.Continuous[0]/1000 - 0.05*(r.inside-r.outside)
	obs[0], obs[1] = r.inside, r.outside
	return -math.Abs(r.inside - 21), hba2c.Running, nil
}
