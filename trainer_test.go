package hba2c_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

// A watcher is a Recorder made of a function.
type watcher struct {
	rows  []hba2c.Metrics
	frame func(*hba2c.Trainer) error
}

func (w *watcher) Record(m hba2c.Metrics) error {
	w.rows = append(w.rows, m)
	return nil
}

func (w *watcher) Frame(t *hba2c.Trainer) error {
	if w.frame == nil {
		return nil
	}
	return w.frame(t)
}

func trainerOf(t testing.TB, newEnv func() hba2c.Env, cfg hba2c.Config) *hba2c.Trainer {
	t.Helper()
	trainer, err := hba2c.NewTrainer(newEnv, cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { trainer.Close() })
	return trainer
}

func resultOf(t testing.TB, trainer *hba2c.Trainer, rec hba2c.Recorder) hba2c.Result {
	t.Helper()
	result, err := trainer.Run(t.Context(), rec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func bytesOf(t testing.TB, p *hba2c.Policy) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

var classicTargets = []float64{475, -100, -200, -110, 90} // in the order of envs.All

func TestDefaultsSolveTheBuiltInTasks(t *testing.T) {
	for i, newEnv := range envs.All() {
		t.Run(newEnv().Spec().Name, func(t *testing.T) {
			result := resultOf(t, trainerOf(t, newEnv, hba2c.Config{Steps: 300_000, Seed: 7}), nil)
			if result.Evaluation.Return < classicTargets[i] || result.Steps != 300_000 {
				t.Errorf("return %g after %d steps, want %g", result.Evaluation.Return, result.Steps, classicTargets[i])
			}
		})
	}
}

func TestPaperPresetSolvesCartPoleAndAcrobot(t *testing.T) {
	for i, newEnv := range envs.All()[:2] {
		result := resultOf(t, trainerOf(t, newEnv, hba2c.Config{Preset: hba2c.PresetPaper, Target: &classicTargets[i]}), nil)
		if !*result.Solved || result.Steps >= 1e6 {
			t.Errorf("%s: return %g after %d steps", newEnv().Spec().Name, result.Evaluation.Return, result.Steps)
		}
	}
}

func TestThreadsDoNotChangeThePolicy(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for name, cfg := range map[string]hba2c.Config{
		"default": {Steps: 9000},
		"odd":     {Steps: 9000, Lanes: 37, Horizon: 51, Actor: hba2c.ActorConfig{Hidden: []int{150, 131}, Minibatch: 600}, Critic: hba2c.CriticConfig{Features: 77}},
		"paper":   {Steps: 3000, Lanes: 3, Preset: hba2c.PresetPaper},
	} {
		for _, newEnv := range []func() hba2c.Env{envs.Pendulum, envs.CartPole} {
			var first hba2c.Result
			for _, cfg.Threads = range []int{1, 2, 5} {
				result := resultOf(t, trainerOf(t, newEnv, cfg), nil)
				if cfg.Threads == 1 {
					first = result
				} else if !bytes.Equal(bytesOf(t, result.Policy), bytesOf(t, first.Policy)) || result.Evaluation != first.Evaluation {
					t.Errorf("%s: %d threads give another result than one", name, cfg.Threads)
				}
			}
		}
	}
}

// A drawLogger notes the first draw of each episode.
type drawLogger struct {
	hba2c.Env
	draws *[]uint64
}

func (d drawLogger) Reset(rng *rand.Rand, obs []float64) error {
	*d.draws = append(*d.draws, rng.Uint64())
	return d.Env.Reset(rng, obs)
}

func TestNeighbouringSeedsShareNoStream(t *testing.T) {
	owner := map[uint64]int64{}
	for seed := range int64(4) {
		var draws []uint64
		newEnv := func() hba2c.Env { return drawLogger{envs.CartPole(), &draws} }
		resultOf(t, trainerOf(t, newEnv, hba2c.Config{Steps: 2000, Seed: seed, Threads: 1}), nil)
		for _, draw := range draws {
			if other, seen := owner[draw]; seen && other != seed {
				t.Fatalf("seeds %d and %d share a stream", other, seed)
			}
			owner[draw] = seed
		}
	}
}

func TestReportedEpisodesPlayNoPartInTheChoice(t *testing.T) {
	var draws []uint64
	newEnv := func() hba2c.Env { return drawLogger{envs.CartPole(), &draws} }
	before := 0
	w := &watcher{frame: func(*hba2c.Trainer) error { before = len(draws); return nil }}
	resultOf(t, trainerOf(t, newEnv, hba2c.Config{Target: new(475.0), Threads: 1}), w)
	used := map[uint64]bool{}
	for _, draw := range draws[:before] {
		used[draw] = true
	}
	if len(draws)-before < 100 {
		t.Fatalf("only %d episodes were reported", len(draws)-before)
	}
	for _, draw := range draws[before:] {
		if used[draw] {
			t.Fatal("a reported episode was played before the policy was chosen")
		}
	}
}

func TestAHopelessCheckStopsEarly(t *testing.T) {
	var draws []uint64
	newEnv := func() hba2c.Env { return drawLogger{envs.Pendulum(), &draws} }
	w := &watcher{frame: func(trainer *hba2c.Trainer) error {
		if trainer.Finished() && len(draws) > 16+2*40 { // the lanes, and two checks
			t.Errorf("%d episodes were played", len(draws))
		}
		return nil
	}}
	result := resultOf(t, trainerOf(t, newEnv, hba2c.Config{Steps: 3072, Target: new(0.0), Threads: 1}), w)
	if *result.Solved {
		t.Error("an impossible target was reached")
	}
}

// A spoiler pays the opposite reward from some step on, in training only, so
// that the last policy is far worse than an earlier one.
type spoiler struct {
	hba2c.Env
	spoiled *bool
}

func (s spoiler) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	reward, end, err := s.Env.Step(a, obs)
	if *s.spoiled {
		reward = -reward
	}
	return reward, end, err
}

func TestARunLeavesItsBestPolicyNotItsLast(t *testing.T) {
	made, spoiled, never := 0, false, false
	newEnv := func() hba2c.Env {
		if made++; made <= 16 { // the training lanes
			return spoiler{envs.CartPole(), &spoiled}
		}
		return spoiler{envs.CartPole(), &never}
	}
	w := &watcher{frame: func(t *hba2c.Trainer) error { spoiled = t.Steps() > 30_000; return nil }}
	result := resultOf(t, trainerOf(t, newEnv, hba2c.Config{Steps: 100_000, EvalEvery: 10_000}), w)
	if last := w.rows[len(w.rows)-1].EvalReturn; last > 100 || result.Evaluation.Return < 475 {
		t.Errorf("the last policy scores %g, and the one left %g", last, result.Evaluation.Return)
	}
}

// endless is Pendulum with no time limit.
type endless struct{ hba2c.Env }

func (e endless) Spec() hba2c.Spec {
	spec := e.Env.Spec()
	spec.TimeLimit = 0
	return spec
}

func (e endless) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	_, _, err := e.Env.Step(a, obs)
	return 1, hba2c.Running, err
}

func TestEvaluationCapsEndlessEpisodes(t *testing.T) {
	policy := trainerOf(t, envs.Pendulum, hba2c.Config{}).Best()
	newEnv := func() endless { return endless{envs.Pendulum()} }
	for stepCap, want := range map[int]float64{0: 10_000, 12_345: 12_345} {
		e, err := hba2c.Evaluate(t.Context(), policy, newEnv, hba2c.Config{EvalEpisodes: 3, EvalStepCap: stepCap})
		if err != nil || e.Return != want || e.SampledReturn != want || e.CappedEpisodes != 3 {
			t.Errorf("got %+v, %v", e, err)
		}
	}
	if _, err := hba2c.Evaluate(t.Context(), policy, envs.CartPole, hba2c.Config{}); err == nil || !strings.Contains(err.Error(), "other spaces") {
		t.Errorf("a Pendulum policy on CartPole: %v", err)
	}
}

func TestTheSteadyLoopAllocatesNothing(t *testing.T) {
	for _, preset := range []string{hba2c.PresetDefault, hba2c.PresetPaper} {
		var first, last runtime.MemStats
		w := &watcher{rows: make([]hba2c.Metrics, 0, 1000), frame: func(t *hba2c.Trainer) error {
			if first.Mallocs == 0 && t.Steps() > 20_000 {
				runtime.ReadMemStats(&first)
			} else if last.Mallocs == 0 && t.Steps() > 220_000 {
				runtime.ReadMemStats(&last)
			}
			return nil
		}}
		resultOf(t, trainerOf(t, envs.Pendulum, hba2c.Config{Preset: preset, Steps: 240_000, EvalEvery: 1e9, Threads: 1}), w)
		// The runtime itself may allocate now and then. One a frame would be far more.
		if n := last.Mallocs - first.Mallocs; n > 20 {
			t.Errorf("%s: %d allocations in 200,000 steps", preset, n)
		}
	}
}

func TestADivergingRunStopsAndKeepsAGoodPolicy(t *testing.T) {
	cfg := hba2c.Config{Preset: hba2c.PresetPaper, Critic: hba2c.CriticConfig{Beta: 1e9, Radius: 1e30}}
	trainer := trainerOf(t, envs.Pendulum, cfg)
	result, err := trainer.Run(t.Context(), nil)
	if !errors.Is(err, hba2c.ErrDiverged) || !strings.Contains(err.Error(), "at step") {
		t.Fatalf("got %v", err)
	}
	policy, err := hba2c.ReadPolicy(bytes.NewReader(bytesOf(t, result.Policy)))
	if err != nil {
		t.Fatal(err)
	}
	var a hba2c.Action
	if err := policy.Act(&a, []float64{1, 0, 0}); err != nil || !(math.Abs(a.Continuous[0]) <= 2) {
		t.Errorf("the kept policy gives %v, %v", a, err)
	}
	if trainer.WriteCheckpoint(new(bytes.Buffer)) == nil {
		t.Error("a diverged run wrote a checkpoint")
	}
}

func TestTrainReturnsAPolicyWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if policy, err := hba2c.Train(ctx, envs.CartPole, hba2c.Config{}); policy == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", policy, err)
	}
}

func TestASharedEnvironmentIsRefused(t *testing.T) {
	env := envs.CartPole()
	if _, err := hba2c.NewTrainer(func() hba2c.Env { return env }, hba2c.Config{}); err == nil || !strings.Contains(err.Error(), "same one twice") {
		t.Errorf("got %v", err)
	}
}

func TestAClosedTrainerNeitherRunsNorSaves(t *testing.T) {
	trainer := trainerOf(t, envs.CartPole, hba2c.Config{Steps: 100})
	if err := trainer.Close(); err != nil {
		t.Fatal(err)
	}
	if result, err := trainer.Run(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "closed") || result.Steps != 0 {
		t.Errorf("Run made %d steps, and gave %v", result.Steps, err)
	}
	if err := trainer.WriteCheckpoint(new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("WriteCheckpoint gave %v", err)
	}
}

func BenchmarkTrain(b *testing.B) {
	for _, newEnv := range envs.All()[:3] {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/threads=%d", newEnv().Spec().Name, threads), func(b *testing.B) {
				var steps, seconds float64
				for b.Loop() {
					result := resultOf(b, trainerOf(b, newEnv, hba2c.Config{Threads: threads}), nil)
					steps, seconds = steps+float64(result.Steps), seconds+result.TrainTime.Seconds()
				}
				b.ReportMetric(steps/seconds, "steps/s")
			})
		}
	}
}
