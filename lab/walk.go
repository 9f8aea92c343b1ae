package lab

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
)

// A walk is an MDP as a process.
type walk struct {
	*MDP
	next   [][][]float64 // cumulative
	rng    *rand.Rand
	states []int
}

// NewRun starts Algorithm 1 on the MDP, from v = w = 0 and its start distribution.
func (m *MDP) NewRun(s Settings, rng *rand.Rand) (*Run, error) {
	if err := s.resolve(); err != nil {
		return nil, err
	}
	w, start := &walk{m, m.cumulative(), rng, make([]int, s.Batch)}, cumulate(m.Start)
	for lane := range w.states {
		w.states[lane] = w.draw(start)
	}
	return newRun(s, m.Gamma, w, nn.InputShape{Categories: []int{m.States}}, &learn.Head{Choices: []int{m.Actions}}, m.FeatureSize(), rng), nil
}

func cumulate(p []float64) []float64 { return floats.CumSum(make([]float64, len(p)), p) }

func (m *MDP) cumulate() [][][]float64 {
	all := make([][][]float64, m.States)
	for s, rows := range m.Transitions {
		for _, row := range rows {
			all[s] = append(all[s], cumulate(row))
		}
	}
	return all
}

// draw never returns a state of probability 0.
func (w *walk) draw(cumulative []float64) int {
	state, _ := slices.BinarySearch(cumulative, (1-w.rng.Float64())*cumulative[len(cumulative)-1])
	return state
}

func (w *walk) observe(lane int, f *learn.Frame, row int) {
	s, phi := w.states[lane], f.Features.Row(row)
	if w.Features == nil {
		phi[f.Input.Hot[row]] = 0 // the row's last state
		phi[s] = 1
	} else {
		narrow(phi, w.Features[s])
	}
	f.Input.Hot[row] = int32(s)
}

func (w *walk) step(lane int, f *learn.Frame, row int) float64 {
	s, a := w.states[lane], f.Choices[row]
	w.states[lane] = w.draw(w.next[s][a])
	return w.Rewards[s][a]
}
