package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/rundir"
)

// start makes a run folder, and leaves it locked and untrained.
func start(t testing.TB, dir string, newEnv func() hba2c.Env, cfg hba2c.Config) *rundir.Run {
	t.Helper()
	cfg.Threads, cfg.EvalEpisodes = 1, 8
	trainer, err := hba2c.NewTrainer(newEnv, cfg)
	must(t, err)
	run, err := rundir.Start(dir, trainer)
	must(t, err)
	t.Cleanup(func() { must(t, run.Close()) })
	return run
}

func train(t testing.TB, dir string, newEnv func() hba2c.Env, cfg hba2c.Config) string {
	t.Helper()
	_, err := start(t, dir, newEnv, cfg).Train(t.Context(), nil)
	must(t, err)
	return dir
}

func load(t testing.TB, dirs ...string) []*Run {
	t.Helper()
	runs, err := Load(dirs)
	must(t, err)
	return runs
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A toy task shows uniform noise, and pays as it is told.
type toy struct {
	spec hba2c.Spec
	pay  func(a hba2c.Action, obs []float64, rng *rand.Rand) float64
	rng  *rand.Rand
	obs  []float64
}

func newToy(spec hba2c.Spec, pay func(hba2c.Action, []float64, *rand.Rand) float64) func() hba2c.Env {
	return func() hba2c.Env { return &toy{spec: spec, pay: pay} }
}

func toySpec(action hba2c.Field, limit int) hba2c.Spec {
	return hba2c.Spec{Observation: []hba2c.Field{hba2c.Box("x", 0, 1)}, Action: []hba2c.Field{action}, TimeLimit: limit}
}

func (e *toy) Spec() hba2c.Spec { return e.spec }

func (e *toy) Reset(rng *rand.Rand, obs []float64) error {
	for i := range obs {
		obs[i] = rng.Float64()
	}
	e.rng, e.obs = rng, append(e.obs[:0], obs...)
	return nil
}

func (e *toy) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	reward := e.pay(a, e.obs, e.rng)
	return reward, hba2c.Running, e.Reset(e.rng, obs)
}

func TestHealthyRunsAreQuiet(t *testing.T) {
	for _, newEnv := range envs.All() {
		for seed, steps := range []int64{30_000, 100_000} {
			r := load(t, train(t, t.TempDir(), newEnv, hba2c.Config{Steps: steps, Seed: int64(seed)}))[0]
			if len(r.Findings) > 0 || !r.judged() {
				t.Errorf("%s, in %d steps: %+v", r.task(), steps, r.Findings)
			}
		}
	}
}

func TestFaultsAreFound(t *testing.T) {
	coin, dial := hba2c.Discrete("a", 2), hba2c.Box("a", -1, 1)
	constant := func(reward float64) func() hba2c.Env {
		return newToy(toySpec(coin, 20), func(hba2c.Action, []float64, *rand.Rand) float64 { return reward })
	}
	noise := newToy(toySpec(coin, 20), func(_ hba2c.Action, _ []float64, rng *rand.Rand) float64 { return rng.NormFloat64() })
	level := 1.0
	decline := newToy(toySpec(coin, 20), func(hba2c.Action, []float64, *rand.Rand) float64 { level -= 1e-6; return level })
	heads := newToy(toySpec(coin, 20), func(a hba2c.Action, _ []float64, _ *rand.Rand) float64 { return float64(a.Discrete[0]) })
	more := newToy(toySpec(dial, 20), func(a hba2c.Action, _ []float64, _ *rand.Rand) float64 { return a.Continuous[0] })
	type actor = hba2c.ActorConfig
	for _, c := range []struct {
		name         string
		newEnv       func() hba2c.Env
		cfg          hba2c.Config
		want, unseen string
	}{
		{"zero reward", constant(0), hba2c.Config{}, "No reward", "critic explains"},
		{"a goal never met", constant(-1), hba2c.Config{}, "every episode took 20 steps", "not improved"},
		{"noise", noise, hba2c.Config{}, "explains nothing", "No reward"},
		{"decline", decline, hba2c.Config{}, "not improved", "No reward"},
		{"certain choice", heads, hba2c.Config{Actor: actor{Entropy: new(0.0)}}, "entropy has collapsed", "not improved"},
		{"tiny sigma", envs.Pendulum, hba2c.Config{Actor: actor{Sigma: 0.01, Alpha: 1e-6}}, "entropy has collapsed", "at a bound"},
		{"frozen critic", envs.Pendulum, hba2c.Config{Critic: hba2c.CriticConfig{Beta: 1e-7}}, "explains nothing", "critic.radius"},
		{"small ball", envs.Pendulum, hba2c.Config{Critic: hba2c.CriticConfig{Radius: 1}}, "raise critic.radius", "collapsed"},
		{"full throttle", more, hba2c.Config{Actor: actor{BoundPenalty: new(0.0)}}, "stuck at a bound", "not improved"},
	} {
		c.cfg.Steps = 40_000
		found := fmt.Sprint(load(t, train(t, t.TempDir(), c.newEnv, c.cfg))[0].Findings)
		if !strings.Contains(found, c.want) || strings.Contains(found, c.unseen) {
			t.Errorf("%s: want %q and not %q in %s", c.name, c.want, c.unseen, found)
		}
	}
}
