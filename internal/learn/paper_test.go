package learn

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/nn"
)

// A trace is one trajectory, with Algorithm 1's settings.
type trace struct {
	Policy                   string
	Observation              int `json:"observation_size"`
	Hidden                   int `json:"hidden_size"`
	Action                   int `json:"action_size"`
	FeatureSize              int `json:"feature_size"`
	Frames, T                int
	Gamma, Alpha, Beta, Eta1 float64
	Radius                   float64 `json:"R_w"`
	V0, W0                   []float32
	Observations, Features   [][]float32
	Actions                  []json.RawMessage
	Rewards                  []float64
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (tr *trace) learner() *Paper {
	head := &Head{Choices: []int{tr.Action}}
	if tr.Policy == "gaussian" {
		head = &Head{Bounded: make([]bool, tr.Action)}
	}
	actor := &Actor{nn.New(head.Shape(nn.InputShape{Dense: tr.Observation}, []int{tr.Hidden})), head}
	actor.Unpack(actor.Params, tr.V0)
	actor.Refresh()
	critic := NewCritic(tr.FeatureSize)
	copy(critic.W, tr.W0)
	critic.Eta, critic.Beta, critic.Radius = tr.Eta1, tr.Beta, tr.Radius
	p := NewPaper(actor, critic, tr.T)
	p.Gamma, p.Alpha = tr.Gamma, tr.Alpha
	return p
}

func (tr *trace) frame(t *testing.T, actor *Actor, k int) *Frame {
	f := NewFrame(actor, tr.FeatureSize, tr.T)
	f.Steps, f.Rows = tr.T, tr.T+1
	for i := range f.Rows {
		copy(f.Input.Dense.Row(i), tr.Observations[k*tr.T+i])
		copy(f.Features.Row(i), tr.Features[k*tr.T+i])
	}
	for i := range f.Steps {
		f.Reward[i], f.Next[i] = tr.Rewards[k*tr.T+i], int32(i+1)
		var values []float32
		var into any = &values
		if tr.Policy == "softmax" {
			into = &f.Choices[i]
		}
		if err := json.Unmarshal(tr.Actions[k*tr.T+i], into); err != nil {
			t.Fatal(err)
		}
		copy(f.Values[i*len(values):], values)
	}
	return f
}

// matches holds a vector to 1e-4 of its largest entry. It may have padding.
func matches(t *testing.T, what string, got []float32, want []float64) {
	t.Helper()
	var worst, size float64
	for i, w := range want {
		worst, size = max(worst, math.Abs(float64(got[i])-w)), max(size, math.Abs(w))
	}
	if len(want) == 0 || !(worst <= 1e-4*size) {
		t.Errorf("%s is off by %g: got %v, want %v", what, worst, got, want)
	}
}

func TestPaperReplaysTheReferenceTraces(t *testing.T) {
	paths, _ := filepath.Glob("testdata/trace-*.expected.json")
	if len(paths) == 0 {
		t.Fatal("no traces")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var tr trace
			var want struct {
				Frames []struct {
					G, N, W, H, V []float64
					TDErrors      []float64 `json:"td_errors"`
					LogProbs      []float64 `json:"log_probs"`
					Projected     bool
				}
			}
			readJSON(t, strings.Replace(path, ".expected", "", 1), &tr)
			readJSON(t, path, &want)
			p := tr.learner()
			for k := range tr.Frames {
				w, before, at := want.Frames[k], p.Critic.Projections, fmt.Sprint(" of frame ", k)
				p.Update(tr.frame(t, p.Actor, k))
				matches(t, "g"+at, p.G, w.G)
				matches(t, "n"+at, p.Critic.Momentum, w.N)
				matches(t, "w"+at, p.Critic.W, w.W)
				matches(t, "δ"+at, p.TDErrors, w.TDErrors)
				matches(t, "log π"+at, p.LogProbs, w.LogProbs)
				matches(t, "H"+at, p.Actor.Pack(p.H), w.H)
				matches(t, "v"+at, p.Actor.Pack(p.Actor.Params), w.V)
				if projected := p.Critic.Projections > before; projected != w.Projected {
					t.Errorf("projection%s is %v", at, projected)
				}
			}
		})
	}
}

// Three trajectories: one that terminates, one that is truncated, and one that
// meets the frame's end.
func TestPaperCutsItsSumsAtEpisodeEnds(t *testing.T) {
	head := &Head{Choices: []int{2}}
	actor := &Actor{nn.New(head.Shape(nn.InputShape{Dense: 1}, nil)), head}
	p := NewPaper(actor, NewCritic(1), 4)
	p.Gamma, p.Critic.W[0] = 0.5, 8
	f := NewFrame(actor, 1, 4)
	f.Steps, f.Rows = 4, 6
	copy(f.Reward, []float64{1, 2, 3, 4})
	copy(f.Next, []int32{1, Terminal, 4, 5})
	for i, phi := range []float32{1, 1, 1, 1, 0.5, 0.25} {
		f.Features.Row(i)[0] = phi
	}
	p.Gradients(f)
	matches(t, "g", p.G, []float64{(8 - 1 - 0.5*2) + (8 - 3 - 0.5*4) + (8 - 4 - 0.5*2)})
	matches(t, "δ", p.TDErrors, []float64{-3, -6, -3, -3})
	// Each step chose action 0 of two equally likely ones, so its score is ±1/2.
	h := 0.5 * (-3 + 0.5*-6 - 3 - 3) * 0.5
	matches(t, "H", actor.Pack(p.H), []float64{0, 0, h, -h})
}
