package hba2c_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hba2c/hba2c"
)

// A doorman fails on any action that is outside its space or illegal. It
// rewards large values in one state and small ones in the other, so that
// training presses against every bound and every mask.
type doorman struct {
	*script
	legal []bool
}

type maskedDoorman struct{ *doorman }

func (d maskedDoorman) ActionMask(legal []bool) {
	rest := legal
	for _, e := range hba2c.Elements(d.spec.Action) {
		if n := e.Choices(); n > 0 {
			for i := range n {
				rest[i] = d.rng.IntN(2) == 0
			}
			rest[d.rng.IntN(n)], rest = true, rest[n:]
		}
	}
	d.legal = slices.Clone(legal)
}

func newDoorman(actions []hba2c.Field, masked bool) hba2c.Env {
	d, elements := new(doorman), hba2c.Elements(actions)
	spec := twoStates(5)
	spec.Action = actions
	d.script = script{spec: spec, step: func(s *script, a hba2c.Action) (float64, hba2c.End) {
		reward := (2*s.state[0] - 1) * d.admit(elements, a)
		s.state[0] = float64(s.rng.IntN(2))
		return reward, hba2c.Running
	}}.new().(*script)
	if masked {
		return maskedDoorman{d}
	}
	return d
}

// admit returns the sum of the action's values.
func (d *doorman) admit(elements []hba2c.Element, a hba2c.Action) (sum float64) {
	legal := d.legal
	for _, e := range elements {
		var x float64
		if e.Choices() == 0 {
			x, a.Continuous = a.Continuous[0], a.Continuous[1:]
		} else {
			x, a.Discrete = float64(a.Discrete[0]), a.Discrete[1:]
		}
		if !(x >= e.Low && x <= e.High) || math.IsInf(x, 0) || e.Field.Integer && x != math.Round(x) {
			panic(fmt.Sprintf("%s is %g, outside %v", e.Name(), x, e.Field))
		}
		if n := e.Choices(); n > 0 && legal != nil {
			if !legal[int(x-e.Low)] {
				panic(fmt.Sprintf("%s is %g, which %v forbids", e.Name(), x, legal[:n]))
			}
			legal = legal[n:]
		}
		sum += x
	}
	if len(a.Discrete)+len(a.Continuous) > 0 {
		panic("the action is too long")
	}
	return sum
}

func drawField(t *rapid.T, name string) hba2c.Field {
	shape := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 2).Draw(t, "shape")
	low := rapid.SampledFrom([]float64{math.Inf(-1), -math.MaxFloat32, -1e6, -3, 0, 100}).Draw(t, "low")
	high := max(low, -5) + rapid.SampledFrom([]float64{0, 1, 7, 1e6, math.Inf(1)}).Draw(t, "width")
	counts := rapid.SliceOfN(rapid.IntRange(1, 40), 1, 3).Draw(t, "counts")
	return rapid.SampledFrom([]hba2c.Field{
		hba2c.Box(name, low/10, high/10, shape...), hba2c.IntegerBox(name, low, high, shape...),
		hba2c.DiscreteFrom(name, rapid.IntRange(-1000, 1000).Draw(t, "start"), counts[0]),
		hba2c.MultiDiscrete(name, counts...), hba2c.MultiBinary(name, shape...),
	}).Draw(t, name)
}

func TestOnlyLegalActionsInsideTheSpaceArrive(t *testing.T) {
	fields := rapid.Custom(func(t *rapid.T) (fields []hba2c.Field) {
		for i := range rapid.IntRange(1, 4).Draw(t, "fields") {
			fields = append(fields, drawField(t, fmt.Sprint("field", i)))
		}
		return fields
	})
	for seed := range 40 {
		actions := fields.Example(seed)
		masked := seed%4 > 0 && len(hba2c.Spec{Action: actions}.NewAction().Discrete) > 0
		// Large steps drive the logits and the means to extremes within a few frames.
		cfg := hba2c.Config{Steps: 4096, Seed: int64(seed), Actor: hba2c.ActorConfig{Hidden: []int{16}, Alpha: 0.3}}
		if _, err := hba2c.Train(t.Context(), func() hba2c.Env { return newDoorman(actions, masked) }, cfg); err != nil {
			t.Errorf("%v, masked %v: %v", actions, masked, err)
		}
	}
}

// showSide fills obs with the least values of a field for side 0, and its greatest for side 1.
func showSide(f hba2c.Field, side int, obs []float64) {
	for i := range obs {
		low, high := f.Bounds(i)
		obs[i] = []float64{max(low, -1e4), min(high, 1e4)}[side]
	}
}

func TestEveryKindOfObservationIsLearnedFrom(t *testing.T) {
	for _, f := range []hba2c.Field{
		hba2c.Box("grid", 5, 6, 2, 3), hba2c.Box("unbounded", math.Inf(-1), math.Inf(1)), hba2c.IntegerBox("pixels", 0, 255, 4, 4),
		hba2c.DiscreteFrom("floor", -3, 9), hba2c.MultiDiscrete("gears", 3, 5), hba2c.MultiBinary("doors", 3),
	} {
		t.Run(f.Name, func(t *testing.T) {
			var task script
			task.spec = hba2c.Spec{Observation: hba2c.Group("nested", f), Action: []hba2c.Field{hba2c.Discrete("side", 2)}}
			task.reset = func(s *script) { showSide(f, s.rng.IntN(2), s.state) }
			task.step = func(s *script, a hba2c.Action) (float64, hba2c.End) {
				guess := make([]float64, len(s.state))
				if showSide(f, a.Discrete[0], guess); slices.Equal(guess, s.state) {
					return 1, hba2c.Terminated
				}
				return 0, hba2c.Terminated
			}
			if got := resultOf(t, trainerOf(t, task.new, hba2c.Config{Steps: 10_000}), nil).Evaluation.Return; got != 1 {
				t.Errorf("it names the side %g of the time", got)
			}
		})
	}
}

func TestEachPartOfAMixedActionFindsItsBestValue(t *testing.T) {
	spec := twoStates(0)
	spec.Action = []hba2c.Field{
		hba2c.Box("flow", -4, 0), hba2c.DiscreteFrom("gear", -1, 4), hba2c.IntegerBox("crew", 2, 6),
		hba2c.MultiDiscrete("route", 3, 5), hba2c.MultiBinary("lamps", 2), hba2c.Box("trim", math.Inf(-1), math.Inf(1)),
	}
	best := []hba2c.Action{
		{Discrete: []int{-1, 2, 0, 1, 0}, Continuous: []float64{-1, 6, 1.5}},
		{Discrete: []int{2, 1, 4, 0, 1}, Continuous: []float64{-3, 3, -0.5}},
	}
	task := script{spec: spec, reset: func(s *script) { s.state[0] = float64(s.rng.IntN(2)) }}
	task.step = func(s *script, a hba2c.Action) (reward float64, end hba2c.End) {
		want := best[int(s.state[0])]
		for i, choice := range a.Discrete {
			if choice == want.Discrete[i] {
				reward++
			}
		}
		for i, x := range a.Continuous {
			reward -= math.Abs(x - want.Continuous[i])
		}
		return reward, hba2c.Terminated
	}
	policy := resultOf(t, trainerOf(t, task.new, hba2c.Config{Steps: 60_000}), nil).Policy
	for state, want := range best {
		var got hba2c.Action
		err := policy.Act(&got, []float64{float64(state)})
		near := func(a, b float64) bool { return math.Abs(a-b) < 0.15 }
		if err != nil || !slices.Equal(got.Discrete, want.Discrete) || !slices.EqualFunc(got.Continuous, want.Continuous, near) {
			t.Errorf("state %d: got %v, %v; want %v", state, got, err, want)
		}
	}
}

// A lockedOut leaves nothing legal from its third step on.
type lockedOut struct{ *script }

func (l lockedOut) ActionMask(legal []bool) {
	if l.steps >= 3 {
		clear(legal)
	}
}

func TestAnEmptyMaskIsAFaultUnlessTheEpisodeIsOver(t *testing.T) {
	for limit, says := range map[int]string{3: "<nil>", 4: `step 3 of its episode: the action mask leaves field "idle" no legal value`} {
		task := script{spec: twoStates(limit), step: endAt(0, hba2c.Running)}
		_, err := hba2c.Train(t.Context(), func() lockedOut { return lockedOut{task.new().(*script)} }, hba2c.Config{Steps: 2000})
		if !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("time limit %d: want %s, got %v", limit, says, err)
		}
	}
}
