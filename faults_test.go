package hba2c_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

// A script is an Env made of functions. It keeps its observation in state, and
// fails if it is stepped after its episode has ended.
type script struct {
	spec  hba2c.Spec
	reset func(s *script)
	step  func(s *script, a hba2c.Action) (float64, hba2c.End)

	rng   *rand.Rand
	state []float64
	steps int
	over  bool
}

func (s script) new() hba2c.Env {
	s.state = make([]float64, s.spec.ObservationSize())
	return &s
}

func (s *script) Spec() hba2c.Spec { return s.spec }

func (s *script) Reset(rng *rand.Rand, obs []float64) error {
	s.rng, s.steps, s.over = rng, 0, false
	if clear(s.state); s.reset != nil {
		s.reset(s)
	}
	copy(obs, s.state)
	return nil
}

func (s *script) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	if s.over {
		return 0, 0, errors.New("stepped after the episode's end")
	}
	s.steps++
	reward, end := s.step(s, a)
	s.over = end != hba2c.Running || s.steps == s.spec.TimeLimit
	copy(obs, s.state)
	return reward, end, nil
}

// twoStates is a task whose actions do nothing, so that its values are known.
func twoStates(timeLimit int) hba2c.Spec {
	return hba2c.Spec{
		Name: "TwoStates", TimeLimit: timeLimit,
		Observation: []hba2c.Field{hba2c.Discrete("state", 2)}, Action: []hba2c.Field{hba2c.Discrete("idle", 2)},
	}
}

// endAt gives a reward of 1 at each step.
func endAt(step int, end hba2c.End) func(*script, hba2c.Action) (float64, hba2c.End) {
	return func(s *script, _ hba2c.Action) (float64, hba2c.End) {
		if s.steps == step {
			return 1, end
		}
		return 1, hba2c.Running
	}
}

func TestValuesAtTheEndsOfEpisodes(t *testing.T) {
	for name, c := range map[string]struct {
		script
		values []float64 // of each state, at γ = 0.9
	}{
		"truncation is not termination":   {script{spec: twoStates(0), step: endAt(3, hba2c.Truncated)}, []float64{10}},
		"nor is the time limit":           {script{spec: twoStates(3), step: endAt(0, hba2c.Running)}, []float64{10}},
		"termination wins over the limit": {script{spec: twoStates(1), step: endAt(1, hba2c.Terminated)}, []float64{1}},
		// Bootstrapping from the next episode's start would give 4.5 and 5.5.
		"the last observation is bootstrapped from": {script{
			spec:  twoStates(1),
			reset: func(s *script) { s.state[0] = float64(s.rng.IntN(2)) },
			step: func(s *script, _ hba2c.Action) (reward float64, end hba2c.End) {
				reward, s.state[0] = s.state[0], 1
				return reward, hba2c.Running
			},
		}, []float64{9, 10}},
		// The episode ends in state 1, so a step from there to the reset would change its value.
		"a reset is not a step": {script{
			spec: twoStates(0),
			step: func(s *script, a hba2c.Action) (float64, hba2c.End) {
				s.state[0] = 1
				return endAt(2, hba2c.Terminated)(s, a)
			},
		}, []float64{1.9, 1}},
	} {
		// The paper's critic learns from a frame's first state, so its frames must not keep time with the episodes.
		for preset, horizon := range map[string]int{hba2c.PresetDefault: 0, hba2c.PresetPaper: 5} {
			t.Run(name+"/"+preset, func(t *testing.T) {
				trainer := trainerOf(t, c.new, hba2c.Config{Preset: preset, Horizon: horizon, Steps: 30_000, Gamma: 0.9})
				resultOf(t, trainer, nil)
				for state, want := range c.values {
					if got, err := trainer.Value([]float64{float64(state)}); err != nil || math.Abs(got-want) > 0.02*want {
						t.Errorf("V(%d) = %g, %v; want %g", state, got, err, want)
					}
				}
			})
		}
	}
}

func TestABadValueStopsTheRunAndIsNamed(t *testing.T) {
	spec := twoStates(10)
	spec.Observation = append(spec.Observation, hba2c.Box("grid", 0, 1, 2, 2))
	for _, c := range []struct {
		says        string
		step, entry int // entry -1 is the reward
		value       float64
	}{
		{`step 7 of its episode: observation field "grid[1,0]" is NaN`, 7, 3, math.NaN()},
		{`step 10 of its episode: observation field "grid[0,0]" is +Inf`, 10, 1, math.Inf(1)},
		{`on reset (step 0): observation field "grid[1,1]" is -Inf`, 0, 4, math.Inf(-1)},
		{`step 2 of its episode: observation field "state" is 2, not a whole number in 0..1`, 2, 0, 2},
		{"step 5 of its episode: the reward is NaN", 5, -1, math.NaN()},
		{"step 5 of its episode: the reward is -Inf", 5, -1, math.Inf(-1)},
		{"step 5 of its episode: the reward is -1.7976931348623157e+308, beyond the limit", 5, -1, -math.MaxFloat64},
	} {
		task := script{spec: spec, reset: func(s *script) {
			if s.steps == c.step && c.entry >= 0 {
				s.state[c.entry] = c.value
			}
		}}
		task.step = func(s *script, _ hba2c.Action) (reward float64, end hba2c.End) {
			if task.reset(s); s.steps == c.step && c.entry < 0 {
				reward = c.value
			}
			return reward, hba2c.Running
		}
		_, err := hba2c.Train(t.Context(), task.new, hba2c.Config{Steps: 5000})
		if err == nil || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), "TwoStates") {
			t.Errorf("want the task's name and %q, got %v", c.says, err)
		}
	}
}

func TestAnOversizedObservationIsRefusedAtOnce(t *testing.T) {
	for _, shape := range [][]int{{hba2c.MaxEntries + 1}, {210, 160, 3}, {1 << 30, 1 << 30, 1 << 30}} {
		spec := twoStates(1)
		spec.Observation = []hba2c.Field{hba2c.IntegerBox("screen", 0, 255, shape...)}
		_, err := hba2c.NewTrainer(func() *script { return &script{spec: spec} }, hba2c.Config{})
		if err == nil || !strings.Contains(err.Error(), `"screen"`) || !strings.Contains(err.Error(), "above the limit of 32768") {
			t.Errorf("shape %v: %v", shape, err)
		}
	}
}

// A landmine panics in every step once it is armed.
type landmine struct {
	hba2c.Env
	armed *bool
}

func (l landmine) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	if *l.armed {
		panic("the gearbox broke")
	}
	return l.Env.Step(a, obs)
}

func TestAPanicLosesNoWork(t *testing.T) {
	var armed bool
	var stepsThen int64
	newEnv := func() hba2c.Env { return landmine{envs.CartPole(), &armed} }
	trainer := trainerOf(t, newEnv, hba2c.Config{Steps: 80_000, Threads: 2})
	result, err := trainer.Run(t.Context(), &watcher{frame: func(t *hba2c.Trainer) error {
		armed, stepsThen = t.Steps() >= 60_000, t.Steps()
		return nil
	}})
	if err == nil || !strings.Contains(err.Error(), "the gearbox broke") || !strings.Contains(err.Error(), "faults_test.go") {
		t.Fatalf("want the panic and its stack, got %v", err)
	}
	played, err := hba2c.Evaluate(t.Context(), result.Policy, envs.CartPole, hba2c.Config{EvalEpisodes: 16})
	if err != nil || played.Return < 400 {
		t.Errorf("the policy that was left scores %g, %v", played.Return, err)
	}
	armed = false
	again := resumed(t, checkpointOf(t, trainer), newEnv, hba2c.ResumeOptions{})
	if again.Steps() != stepsThen {
		t.Errorf("it resumed at step %d, and the panic came after %d", again.Steps(), stepsThen)
	}
	if end := resultOf(t, again, nil); end.Steps != 80_000 || end.Evaluation.Return < 475 {
		t.Errorf("the resumed run scores %g after %d steps", end.Evaluation.Return, end.Steps)
	}
}

// A minefield is a Batcher whose Batch panics in the method named.
type minefield struct {
	hba2c.Env
	method string
}

func (m minefield) NewBatch(int) (hba2c.Batch, error) { return mines(m.method), nil }

type mines string

func (m mines) tread(method string) error {
	if string(m) == method {
		panic("a mine in " + method)
	}
	return nil
}

func (m mines) Reset([]int, []*rand.Rand, *hba2c.Outcomes) error  { return m.tread("Reset") }
func (m mines) Step([]int, []hba2c.Action, *hba2c.Outcomes) error { return m.tread("Step") }
func (m mines) Close() error                                      { return m.tread("Close") }

func TestAPanicInABatchIsAnError(t *testing.T) {
	for _, method := range []string{"Reset", "Step", "Close"} {
		newEnv := func() hba2c.Env { return minefield{script{spec: twoStates(3)}.new(), method} }
		policy, err := hba2c.Train(t.Context(), newEnv, hba2c.Config{Steps: 100, Threads: 2})
		if policy == nil || err == nil || !strings.Contains(err.Error(), "a mine in "+method) {
			t.Errorf("%s: want a policy and the panic, got %v", method, err)
		}
	}
}
