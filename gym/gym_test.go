package gym_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/envtest"
	"github.com/hba2c/hba2c/gym"
	"github.com/hba2c/hba2c/internal/testtools"
)

func TestMain(m *testing.M) {
	folder, err := filepath.Abs("testdata")
	if err := errors.Join(err, os.Setenv("PYTHONPATH", folder), os.Setenv("PYTHONDONTWRITEBYTECODE", "1")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// argsOf reads KEY=VALUE pairs.
func argsOf(pairs ...string) map[string]string {
	args := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		args[key] = value
	}
	return args
}

// tryOpen has one worker unless told otherwise, and closes it with the test.
func tryOpen(t *testing.T, id string, opts gym.Options) (*gym.Task, error) {
	t.Helper()
	opts.Python, opts.Workers = testtools.Python(t, "gymnasium", "numpy"), max(opts.Workers, 1)
	task, err := gym.Open(t.Context(), id, opts)
	if err == nil {
		t.Cleanup(func() { task.Close() })
	}
	return task, err
}

func openWith(t *testing.T, id string, opts gym.Options) *gym.Task {
	t.Helper()
	task, err := tryOpen(t, id, opts)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

func open(t *testing.T, id string, args ...string) *gym.Task {
	t.Helper()
	return openWith(t, id, gym.Options{Args: argsOf(args...)})
}

func train(t *testing.T, newEnv func() hba2c.Env, cfg hba2c.Config) *hba2c.Policy {
	t.Helper()
	policy, err := hba2c.Train(t.Context(), newEnv, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func trained(t *testing.T, task *gym.Task, cfg hba2c.Config, rec hba2c.Recorder) *hba2c.Trainer {
	t.Helper()
	trainer, err := hba2c.NewTrainer(task.NewEnv, cfg)
	if err == nil {
		t.Cleanup(func() { trainer.Close() })
		_, err = trainer.Run(t.Context(), rec)
	}
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

func evaluate(t *testing.T, p *hba2c.Policy, newEnv func() hba2c.Env, episodes int) hba2c.Evaluation {
	t.Helper()
	e, err := hba2c.Evaluate(t.Context(), p, newEnv, hba2c.Config{EvalEpisodes: episodes})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestValuesAtTheEndsOfEpisodes(t *testing.T) {
	for name, c := range map[string]struct {
		id     string
		args   []string
		values []float64 // of each state, at γ = 0.9
	}{
		"truncation is not termination": {"tasks:Ends-v0", []string{"every=3", "terminated=false"}, []float64{10}},
		"both flags are termination":    {"tasks:Ends-v0", []string{"every=1", "terminated=true"}, []float64{1}},
		// Bootstrapping from the next episode's start would give 4.5 and 5.5.
		"a reused buffer keeps the last observation": {"tasks:Reuses-v0", nil, []float64{9, 10}},
	} {
		t.Run(name, func(t *testing.T) {
			trainer := trained(t, open(t, c.id, c.args...), hba2c.Config{Steps: 20_000, Gamma: 0.9}, nil)
			for state, want := range c.values {
				if got, err := trainer.Value([]float64{float64(state)}); err != nil || math.Abs(got-want) > 0.02*want {
					t.Errorf("V(%d) = %g, %v; want %g", state, got, err, want)
				}
			}
		})
	}
}

func TestArgumentsArriveTyped(t *testing.T) {
	var output bytes.Buffer
	args := argsOf("a=3", "b=1e-3", "c=false", "d=True", "e=4x4", `f=["SF", "FG"]`, "g=(1, 2)", "h=None", `i="7"`, "j=a=b, c", "k=", "l={[]}", "max_episode_steps=7")
	task := openWith(t, "tasks:Typed-v0", gym.Options{Args: args, Output: &output})
	task.Close()
	const want = `[('a', 3), ('b', 0.001), ('c', False), ('d', True), ('e', '4x4'), ('f', ['SF', 'FG']), ('g', (1, 2)), ` +
		`('h', None), ('i', '7'), ('j', 'a=b, c'), ('k', ''), ('l', '{[]}')]`
	if !strings.Contains(output.String(), want) || task.Spec().TimeLimit != 7 {
		t.Errorf("time limit %d, and it printed %s", task.Spec().TimeLimit, &output)
	}
}

func TestPrintingDoesNoHarm(t *testing.T) {
	var output bytes.Buffer
	task := openWith(t, "tasks:Chatty-v0", gym.Options{Output: &output, Workers: 2})
	if got := evaluate(t, train(t, task.NewEnv, hba2c.Config{Steps: 2000}), task.NewEnv, 4).Return; got != 10 {
		t.Errorf("the return is %g, not 10", got)
	}
	task.Close()
	for _, line := range []string{"made", "from Python", "from the descriptor"} {
		if !strings.Contains(output.String(), line) {
			t.Errorf("%q was not passed on", line)
		}
	}
}

func TestWhatIsPrintedBeforeACrashIsPassedOn(t *testing.T) {
	t.Setenv("PYTHONUNBUFFERED", "")
	var output bytes.Buffer
	task := openWith(t, "tasks:Faulty-v0", gym.Options{Args: argsOf("fault=crash"), Output: &output})
	_, err := hba2c.Train(t.Context(), task.NewEnv, hba2c.Config{Steps: 1000})
	wantError(t, err, "exit status 9")
	if task.Close(); !strings.Contains(output.String(), "last words") {
		t.Errorf("the output is %q", &output)
	}
}

func TestThreadsAndWorkersDoNotChangeThePolicy(t *testing.T) {
	var files [2]bytes.Buffer
	for i := range files {
		task := openWith(t, "CartPole-v1", gym.Options{Workers: i + 1})
		if err := train(t, task.NewEnv, hba2c.Config{Steps: 4096, Threads: i + 1}).Write(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the policies differ")
	}
}

func TestBuiltInPoliciesScoreTheSameInGymnasium(t *testing.T) {
	const episodes, ownEpisodes = 16, 500
	for _, newEnv := range envs.All() {
		spec := newEnv().Spec()
		t.Run(spec.Name, func(t *testing.T) {
			task := open(t, spec.Name)
			policy := train(t, newEnv, hba2c.Config{Steps: 100_000})
			ours, theirs := evaluate(t, policy, newEnv, ownEpisodes), evaluate(t, policy, task.NewEnv, episodes)
			// The two draw other first states, so their means differ by chance.
			if doubt := 4 * max(ours.ReturnStd, theirs.ReturnStd) / math.Sqrt(episodes); math.Abs(ours.Return-theirs.Return) > doubt {
				t.Errorf("%g here and %g in Gymnasium, which is more than %g apart", ours.Return, theirs.Return, doubt)
			}
			if task.Spec().TimeLimit != spec.TimeLimit {
				t.Errorf("time limit %d here and %d in Gymnasium", spec.TimeLimit, task.Spec().TimeLimit)
			}
		})
	}
}

// episodeLengths records the mean lengths of the training episodes.
type episodeLengths []float64

func (*episodeLengths) Frame(*hba2c.Trainer) error { return nil }

func (l *episodeLengths) Record(m hba2c.Metrics) error {
	if !math.IsNaN(m.EpisodeLength) {
		*l = append(*l, m.EpisodeLength)
	}
	return nil
}

func TestBox2DAndMuJoCoLearn(t *testing.T) {
	for _, c := range []struct {
		id, module string
		steps      int64
	}{{"LunarLander-v3", "Box2D", 20_000}, {"InvertedPendulum-v5", "mujoco", 10_000}} {
		t.Run(c.id, func(t *testing.T) {
			testtools.Python(t, c.module)
			task := open(t, c.id)
			var lengths episodeLengths
			trained(t, task, hba2c.Config{Steps: c.steps, EvalEpisodes: 1}, &lengths)
			// In both, the first thing to learn is not to fall.
			if first, last := lengths[0], slices.Max(lengths); last < 1.5*first {
				t.Errorf("episodes lasted %g steps at first, and at most %g later", first, last)
			}
		})
	}
}

func TestRealTasksPassTheCheck(t *testing.T) {
	for id, module := range map[string]string{
		"Acrobot-v1": "numpy", "MountainCarContinuous-v0": "numpy", "FrozenLake-v1": "numpy", "Taxi-v3": "numpy", "Blackjack-v1": "numpy",
		"LunarLander-v3": "Box2D", "HalfCheetah-v5": "mujoco",
	} {
		t.Run(id, func(t *testing.T) {
			testtools.Python(t, module)
			if report, err := envtest.Check(t.Context(), open(t, id).NewEnv, envtest.Options{Steps: 1000}); err != nil || report.Err() != nil {
				t.Error(err, report.Err())
			}
		})
	}
}

func TestTheCheckFindsFaultsInPython(t *testing.T) {
	for _, kind := range []envtest.Kind{envtest.KindSeed, envtest.KindShared, envtest.KindBounds, envtest.KindEnd} {
		t.Run(string(kind), func(t *testing.T) {
			report, err := envtest.Check(t.Context(), open(t, "tasks:Sloppy-v0", "fault="+string(kind)).NewEnv, envtest.Options{Steps: 200})
			if err != nil || len(report.Faults) != 1 || report.Faults[0].Kind != kind {
				t.Errorf("%+v, %v", report, err)
			}
		})
	}
}
