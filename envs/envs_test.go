package envs

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/hba2c/hba2c"
)

type recordedSpace struct {
	N         int
	Low, High []*float64 // nil is unbounded
}

// A recording holds single steps of the real Gymnasium.
type recording struct {
	Observation recordedSpace `json:"observation_space"`
	Action      recordedSpace `json:"action_space"`
	TimeLimit   int           `json:"max_episode_steps"`
	Threshold   *float64      `json:"reward_threshold"`
	StateType   string        `json:"state_dtype"`
	Reset       struct{ Low, High state }
	Transitions []struct {
		Case        string
		State       state
		Action      json.RawMessage
		Next        state `json:"next_state"`
		Observation []float64
		Reward      float64
		Terminated  bool
	}
}

func eachTask(t *testing.T, test func(t *testing.T, env *task, want recording)) {
	for _, newEnv := range All() {
		env := newEnv().(*task)
		t.Run(env.Spec().Name, func(t *testing.T) {
			var want recording
			data, err := os.ReadFile("testdata/gymnasium-" + env.Spec().Name + ".json")
			if err == nil {
				err = json.Unmarshal(data, &want)
			}
			if err != nil || len(want.Transitions) == 0 {
				t.Fatalf("no transitions: %v", err)
			}
			test(t, env, want)
		})
	}
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d entries, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if got[i] != w && !(math.Abs(got[i]-w) <= tolerance*max(1, math.Abs(w)) && !math.IsInf(w, 0)) {
			t.Errorf("%s[%d] = %.12g, want %.12g", what, i, got[i], w)
		}
	}
}

func TestStepsMatchGymnasium(t *testing.T) {
	eachTask(t, func(t *testing.T, env *task, want recording) {
		action, obs := env.Spec().NewAction(), make([]float64, env.Spec().ObservationSize())
		tolerance := map[string]float64{"float64": 1e-9, "float32": 1e-6}[want.StateType]
		for _, step := range want.Transitions {
			var into any = &action.Continuous
			if want.Action.N > 0 {
				into = &action.Discrete[0]
			}
			if err := json.Unmarshal(step.Action, into); err != nil {
				t.Fatal(err)
			}
			env.episode = episode{State: step.State}
			reward, end, err := env.Step(action, obs)
			if err != nil || (end == hba2c.Terminated) != step.Terminated {
				t.Errorf("%s from %v: end %v, error %v", step.Case, step.State, end, err)
			}
			near(t, step.Case+" state", env.State[:], step.Next[:], tolerance)
			near(t, step.Case+" observation", obs, step.Observation, 1e-6)
			near(t, step.Case+" reward", []float64{reward}, []float64{step.Reward}, 1e-9)
		}
	})
}

func TestSpecsMatchGymnasium(t *testing.T) {
	eachTask(t, func(t *testing.T, env *task, want recording) {
		spec := env.Spec()
		if spec.TimeLimit != want.TimeLimit || (spec.Threshold == nil) != (want.Threshold == nil) ||
			want.Threshold != nil && *spec.Threshold != *want.Threshold {
			t.Errorf("time limit %d and threshold %v differ from Gymnasium's", spec.TimeLimit, spec.Threshold)
		}
		sameSpace(t, spec.Observation, want.Observation)
		sameSpace(t, spec.Action, want.Action)
		low, high := env.start()
		near(t, "lowest start", low[:], want.Reset.Low[:], 1e-9)
		near(t, "highest start", high[:], want.Reset.High[:], 1e-9)
	})
}

func sameSpace(t *testing.T, fields []hba2c.Field, space recordedSpace) {
	t.Helper()
	var got, want []float64
	for _, e := range hba2c.Elements(fields) {
		got = append(got, e.Low, e.High)
	}
	if space.N > 0 {
		want = []float64{0, float64(space.N - 1)}
	}
	for i, low := range space.Low {
		if want = append(want, math.Inf(-1), math.Inf(1)); low != nil {
			want[2*i], want[2*i+1] = *low, *space.High[i]
		}
	}
	near(t, "bounds", got, want, 1e-6)
}

func TestPendulumIsTruncatedAtItsTimeLimit(t *testing.T) {
	env, obs := Pendulum(), make([]float64, 3)
	if err := env.Reset(rand.New(rand.NewPCG(1, 2)), obs); err != nil {
		t.Fatal(err)
	}
	for step := 1; step <= 200; step++ {
		if _, end, _ := env.Step(env.Spec().NewAction(), obs); (end == hba2c.Truncated) != (step == 200) {
			t.Fatalf("step %d is %v", step, end)
		}
	}
}

func TestSinCosMatchesPackageMath(t *testing.T) {
	for x := -100.0; x < 100; x += 0.0137 {
		sin, cos := sinCos(x)
		near(t, "sin and cos", []float64{sin, cos}, []float64{math.Sin(x), math.Cos(x)}, 1e-13)
	}
}
