package hba2c_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

func TestAnActionFarFromZeroFindsItsBestValue(t *testing.T) {
	spec := twoStates(10)
	spec.Action = []hba2c.Field{hba2c.Box("celsius", 100, 200)}
	task := script{spec: spec, step: func(_ *script, a hba2c.Action) (float64, hba2c.End) {
		miss := a.Continuous[0] - 170
		return -miss * miss, hba2c.Running
	}}
	var a hba2c.Action
	err := resultOf(t, trainerOf(t, task.new, hba2c.Config{Steps: 50_000}), nil).Policy.Act(&a, []float64{0})
	if err != nil || math.Abs(a.Continuous[0]-170) > 1 {
		t.Errorf("got %v, %v; want 170", a.Continuous, err)
	}
}

// In this task no reward differs from the offset until the far end of a chain is found.
func TestAnOffsetDoesNotHideARareReward(t *testing.T) {
	const end, limit = 14, 30
	spec := twoStates(limit)
	spec.Observation = []hba2c.Field{hba2c.Box("position", 0, end)}
	var returns []float64
	for _, offset := range []float64{0, 1000} {
		task := script{spec: spec, step: func(s *script, a hba2c.Action) (float64, hba2c.End) {
			s.state[0] = min(max(s.state[0]+float64(2*a.Discrete[0]-1), 0), end)
			return offset + math.Floor(s.state[0]/end), hba2c.Running
		}}
		returns = append(returns, resultOf(t, trainerOf(t, task.new, hba2c.Config{Steps: 200_000}), nil).Evaluation.Return-limit*offset)
	}
	if best := float64(limit - end + 1); returns[0] != best || returns[1] != best {
		t.Errorf("beyond the offsets of 0 and 1000 it earns %v, and the best is %g", returns, best)
	}
}

// Units are other ones for a task: each value is multiplied by its scale, and then offset.
type units struct {
	obsScale, obsOffset       float64
	rewardScale, rewardOffset float64
	extra                     int // fields added to the observation
	draw                      func(*rand.Rand) float64
}

type converted struct {
	hba2c.Env
	units
	rng *rand.Rand
}

func (c *converted) Spec() hba2c.Spec {
	spec := c.Env.Spec()
	spec.Observation = []hba2c.Field{hba2c.Box("all", math.Inf(-1), math.Inf(1), spec.ObservationSize()+c.extra)}
	return spec
}

func (c *converted) Reset(rng *rand.Rand, obs []float64) error {
	c.rng = rng
	defer c.convert(obs)
	return c.Env.Reset(rng, obs[:len(obs)-c.extra])
}

func (c *converted) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	defer c.convert(obs)
	reward, end, err := c.Env.Step(a, obs[:len(obs)-c.extra])
	return reward*c.rewardScale + c.rewardOffset, end, err
}

func (c *converted) convert(obs []float64) {
	for i := range obs {
		if i < len(obs)-c.extra {
			obs[i] = obs[i]*c.obsScale + c.obsOffset
		} else {
			obs[i] = c.draw(c.rng)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	constant := func(*rand.Rand) float64 { return 101325.3 }
	for name, c := range map[string]struct {
		units
		steps int64
	}{
		"tiny fields":         {units{obsScale: 1e-6, rewardScale: 1}, 80_000},
		"fields about 1e9":    {units{obsScale: 1, obsOffset: 1e9, rewardScale: 1}, 80_000},
		"constant fields":     {units{obsScale: 1, rewardScale: 1, extra: 3, draw: constant}, 80_000},
		"rewards times 1e6":   {units{obsScale: 1, rewardScale: 1e6}, 80_000},
		"rewards times 1e-6":  {units{obsScale: 1, rewardScale: 1e-6}, 80_000},
		"rewards plus 1000":   {units{obsScale: 1, rewardScale: 1, rewardOffset: 1000}, 80_000},
		"twenty noise fields": {units{obsScale: 1, rewardScale: 1, extra: 20, draw: (*rand.Rand).NormFloat64}, 200_000},
	} {
		t.Run(name, func(t *testing.T) {
			newEnv := func() hba2c.Env { return &converted{Env: envs.Pendulum(), units: c.units} }
			var returns []float64
			for seed := range int64(3) {
				e := resultOf(t, trainerOf(t, newEnv, hba2c.Config{Steps: c.steps, Seed: seed}), nil).Evaluation
				returns = append(returns, (e.Return-c.rewardOffset*e.Length)/c.rewardScale)
			}
			slices.Sort(returns)
			if t.Logf("returns %.0f", returns); returns[1] < -200 {
				t.Error("the median is below Pendulum's target of -200")
			}
		})
	}
}
