package envtest_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/envtest"
)

// A tank is a sound environment, with hooks through which a test breaks it.
type tank struct {
	spec    hba2c.Spec
	rng     *rand.Rand
	state   *tankState
	reward  float64
	end     hba2c.End
	err     error
	onReset func()
	onStep  func(a hba2c.Action)
	write   func(obs []float64)
	mask    func(legal []bool)
	onLoad  func(before tankState) error
	onClose func() error
}

type tankState struct {
	Level float64
	Steps int64
}

func newTank() *tank {
	t := &tank{state: new(tankState), spec: hba2c.Spec{
		TimeLimit:   200,
		Observation: []hba2c.Field{hba2c.Box("level", 0, 100), hba2c.DiscreteFrom("shift", 1, 3)},
		Action:      []hba2c.Field{hba2c.DiscreteFrom("valve", -1, 3)},
	}}
	t.onReset, t.onStep, t.mask = func() { *t.state = tankState{Level: 45 + 10*t.rng.Float64()} }, func(hba2c.Action) {}, func([]bool) {}
	t.write = func(obs []float64) { obs[0], obs[1] = t.state.Level, float64(1+t.state.Steps%3) }
	t.onLoad, t.onClose = func(tankState) error { return nil }, func() error { return nil }
	return t
}

func (t *tank) Spec() hba2c.Spec        { return t.spec }
func (t *tank) ActionMask(legal []bool) { t.mask(legal) }
func (t *tank) Close() error            { return t.onClose() }

func (t *tank) Reset(rng *rand.Rand, obs []float64) error {
	t.rng, t.end = rng, hba2c.Running
	t.onReset()
	t.write(obs)
	return nil
}

func (t *tank) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	t.state.Steps++
	t.state.Level = min(max(t.state.Level+float64(a.Discrete[0])*t.rng.Float64(), 0), 100)
	t.reward = t.state.Level
	t.onStep(a)
	t.write(obs)
	return t.reward, t.end, t.err
}

func (t *tank) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, t.state)
}

func (t *tank) UnmarshalBinary(data []byte) error {
	before := *t.state
	_, err := binary.Decode(data, binary.LittleEndian, t.state)
	return errors.Join(err, t.onLoad(before))
}

// at runs f in that step of each episode.
func (t *tank) at(step int64, f func()) {
	t.onStep = func(hba2c.Action) {
		if t.state.Steps == step {
			f()
		}
	}
}

// set overwrites an entry in that step of each episode.
func (t *tank) set(step int64, entry int, value float64) {
	write := t.write
	t.write = func(obs []float64) {
		if write(obs); t.state.Steps == step {
			obs[entry] = value
		}
	}
}

func check(t *testing.T, change func(*tank)) envtest.Report {
	t.Helper()
	report, err := envtest.Check(t.Context(), func() *tank {
		e := newTank()
		change(e)
		return e
	}, envtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEachFaultIsFoundAndNothingElse(t *testing.T) {
	var shared tankState
	var copies int
	for _, c := range []struct {
		name   string
		kind   envtest.Kind
		says   string
		change func(*tank)
	}{
		{"bad spec", envtest.KindSpec, `"level"`, func(e *tank) { e.spec.Observation[0].Low[0] = 200 }},
		{"specs differ", envtest.KindSpec, "different spaces", func(e *tank) { copies++; e.spec.Observation[0].High[0] += float64(copies) }},
		{"unwritten", envtest.KindSize, `obs[1], which is "shift", was not written on reset`, func(e *tank) { e.write = func(obs []float64) { obs[0] = 1 } }},
		{"index past the end", envtest.KindSize, "envtest_test.go", func(e *tank) { e.set(3, 2, 1) }},
		{"append past the end", envtest.KindSize, "3 values", func(e *tank) { e.write = func(obs []float64) { _ = append(obs[:0], 1, 1, 1) } }},
		{"copy past the end", envtest.KindSize, "4 values", func(e *tank) { e.write = func(obs []float64) { copy(obs, []float64{1, 1, 1, 1}) } }},
		{"mask past the end", envtest.KindSize, "ActionMask", func(e *tank) { e.mask = func(legal []bool) { legal[3] = false } }},
		{"NaN", envtest.KindFinite, `"level" is NaN at step 150 of episode 1`, func(e *tank) { e.set(150, 0, math.NaN()) }},
		{"infinite reward", envtest.KindFinite, "reward is -Inf at step 7", func(e *tank) { e.at(7, func() { e.reward = math.Inf(-1) }) }},
		{"above", envtest.KindBounds, "100.001 at step 200", func(e *tank) { e.set(200, 0, 100.001) }},
		{"below", envtest.KindBounds, "-0.001 on reset", func(e *tank) { e.set(0, 0, -0.001) }},
		{"no such choice", envtest.KindBounds, "outside 1..3", func(e *tank) { e.set(5, 1, 0) }},
		{"half a choice", envtest.KindBounds, "whole number", func(e *tank) { e.set(5, 1, 1.5) }},
		{"empty mask", envtest.KindMask, `"valve" no legal value on reset`, func(e *tank) { e.mask = func(legal []bool) { clear(legal) } }},
		{"endless", envtest.KindEnd, "never end", func(e *tank) { e.spec.TimeLimit = 0 }},
		{"unknown end", envtest.KindEnd, "End(7)", func(e *tank) { e.at(2, func() { e.end = 7 }) }},
		{"global generator", envtest.KindSeed, `"level"`, func(e *tank) { e.onReset = func() { *e.state = tankState{Level: rand.Float64()} } }},
		{"late noise", envtest.KindSeed, "reward", func(e *tank) { e.at(190, func() { e.reward = rand.Float64() }) }},
		{"own generator", envtest.KindLeak, "after other episodes", func(e *tank) {
			own := rand.New(rand.NewPCG(1, 2))
			e.onReset = func() { *e.state = tankState{Level: own.Float64()} }
		}},
		{"level outlives reset", envtest.KindLeak, `"level"`, func(e *tank) { e.onReset = func() { e.state.Steps = 0 } }},
		{"shared", envtest.KindShared, "share state", func(e *tank) { e.state = &shared }},
		{"level not restored", envtest.KindRestore, `"level"`, func(e *tank) {
			e.onLoad = func(before tankState) error { e.state.Level = before.Level; return nil }
		}},
		{"restore fails", envtest.KindRestore, "too short", func(e *tank) { e.onLoad = func(tankState) error { return errors.New("too short") } }},
		{"panic", envtest.KindPanic, "Step at step 9 of episode 1 panicked: burst", func(e *tank) { e.at(9, func() { panic("burst") }) }},
		{"error", envtest.KindError, "step 4 of episode 1 failed: jammed", func(e *tank) { e.at(4, func() { e.err = errors.New("jammed") }) }},
		{"close fails", envtest.KindError, "Close failed", func(e *tank) { e.onClose = func() error { return errors.New("stuck") } }},
	} {
		t.Run(c.name, func(t *testing.T) {
			faults := check(t, c.change).Faults
			if len(faults) != 1 || faults[0].Kind != c.kind || !strings.Contains(faults[0].Problem, c.says) || faults[0].Mend == "" {
				t.Errorf("want one %s fault that says %q, got %#v", c.kind, c.says, faults)
			}
		})
	}
}

func TestSoundEnvironmentsRaiseNoAlarm(t *testing.T) {
	for name, change := range map[string]func(*tank){
		"plain":               func(*tank) {},
		"ends itself":         func(e *tank) { e.spec.TimeLimit = 0; e.at(3000, func() { e.end = hba2c.Truncated }) },
		"long time limit":     func(e *tank) { e.spec.TimeLimit = 1e6 },
		"float32 bound":       func(e *tank) { e.spec.Observation[0].Low[0] = float64(float32(-0.7)); e.set(1, 0, -0.7) },
		"rounding below zero": func(e *tank) { e.set(1, 0, -1e-15) },
		"fills what it gets": func(e *tank) {
			e.write = func(obs []float64) {
				for i := range obs {
					obs[i] = 1
				}
			}
		},
		"writes to its action": func(e *tank) { e.onStep = func(a hba2c.Action) { a.Discrete[0] = 99 } },
	} {
		t.Run(name, func(t *testing.T) {
			if r := check(t, change); len(r.Faults)+len(r.Warnings) > 0 || r.Steps < 10_000 {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestBuiltInTasksPass(t *testing.T) {
	for _, newEnv := range envs.All() {
		for seed := range int64(5) {
			if r, err := envtest.Check(t.Context(), newEnv, envtest.Options{Seed: seed}); err != nil || len(r.Faults)+len(r.Warnings) > 0 {
				t.Errorf("%s: %+v, %v", newEnv().Spec().Name, r, err)
			}
		}
	}
}

func TestTerminationAtAFixedStepIsAWarning(t *testing.T) {
	r := check(t, func(e *tank) { e.at(24, func() { e.end = hba2c.Terminated }) })
	if r.Err() != nil || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].Problem, "step 24") {
		t.Errorf("%+v", r)
	}
}

func TestBoundsThatOnlyHeldActionsPassAreAWarning(t *testing.T) {
	r := check(t, func(e *tank) { e.spec.Observation[0] = hba2c.Box("level", 10, 90) })
	if r.Err() != nil || len(r.Warnings) != 1 || r.Warnings[0].Kind != envtest.KindBounds {
		t.Errorf("%+v", r)
	}
	r = check(t, func(e *tank) { e.spec.Observation[0] = hba2c.Box("level", 35, 65) })
	if len(r.Faults) != 1 || len(r.Warnings) != 0 {
		t.Errorf("a fault should replace the warning: %+v", r)
	}
}

func TestASlightAndRareLeakIsAWarning(t *testing.T) {
	for _, size := range []float64{1e-6, 30} {
		r := check(t, func(e *tank) {
			episodes := 0
			e.at(10, func() {
				if episodes++; episodes == 3 {
					e.state.Level += size
				}
			})
		})
		found := r.Faults
		if size < 1 {
			found = r.Warnings
		}
		if len(r.Faults)+len(r.Warnings) != 1 || len(found) != 1 || found[0].Kind != envtest.KindLeak {
			t.Errorf("a leak of %g: %+v", size, r)
		}
	}
}

func TestActionsAreLegalAndReachTheirBounds(t *testing.T) {
	seen := map[string]bool{}
	r := check(t, func(e *tank) {
		e.spec.Action = append(e.spec.Action, hba2c.Box("heat", 100, 200), hba2c.IntegerBox("crew", 2, math.Inf(1)))
		e.mask = func(legal []bool) { legal[e.state.Steps%3] = false }
		e.onStep = func(a hba2c.Action) {
			heat, crew := a.Continuous[0], a.Continuous[1]
			if int64(a.Discrete[0]+1) == (e.state.Steps-1)%3 || heat < 100 || heat > 200 || crew < 2 || crew != math.Round(crew) {
				panic(a)
			}
			seen[fmt.Sprint("valve ", a.Discrete[0])], seen[fmt.Sprint("heat ", heat)] = true, true
		}
	})
	if r.Err() != nil || !seen["valve -1"] || !seen["valve 1"] || !seen["heat 100"] || !seen["heat 200"] {
		t.Errorf("an action was illegal, or a bound was never tried: %v", r.Err())
	}
}

func TestCancellingClosesEveryCopy(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	open := 0
	r, err := envtest.Check(ctx, func() *tank {
		e := newTank()
		if open++; open == 2 {
			cancel()
		}
		e.onClose = func() error { open--; return nil }
		return e
	}, envtest.Options{})
	if !errors.Is(err, context.Canceled) || r.Err() != nil || open != 0 {
		t.Errorf("%d copies are open after %v, %v", open, err, r.Err())
	}
}

func TestBadConstructors(t *testing.T) {
	for says, newEnv := range map[string]func() hba2c.Env{
		"is nil": nil, "returned nil": func() hba2c.Env { return nil }, "no licence": func() hba2c.Env { panic("no licence") },
	} {
		if err := envtest.TestEnv(newEnv); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func ExampleTestEnv() {
	fmt.Println(envtest.TestEnv(func() *tank {
		t := newTank()
		t.spec.TimeLimit = 0
		return t
	}))
	// Output:
	// episodes never end: none of 5 did within 10000 steps
	//   To mend: set Spec.TimeLimit (in Gymnasium, max_episode_steps), or end each episode as Terminated or Truncated
}
