package lab

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Optimum is the best deterministic policy.
type Optimum struct {
	Policy []int     `json:"policy"`
	V      []float64 `json:"V"`
	JStart float64   `json:"J_start"`
	// JMu is NaN if this policy's chain has no unique stationary distribution.
	JMu Number `json:"J_mu"`
	// ActionGap is the least lead of the best Q(s, ·) over the second best.
	ActionGap Number `json:"action_gap"`
}

// Optimal finds the best policy, by policy iteration.
func (m *MDP) Optimal() (Optimum, error) {
	v := make([]float64, m.States)
	for best := math.Inf(-1); ; {
		choices, pi := greedy(m.lookAhead(v))
		p, err := m.values(pi)
		if err != nil {
			return Optimum{}, err
		}
		q, sum := m.actionValues(p.V), floats.Sum(p.V)
		// Each round raises V, so one that does not has only rounding left to chase.
		if floats.Distance(rowMaxima(q), p.V, math.Inf(1)) <= 1e-14*floats.Norm(p.V, math.Inf(1)) || sum <= best {
			return p.optimum(choices, q), nil
		}
		v, best = p.V, sum
	}
}

// lookAhead is Q after some sweeps of value iteration. They cost about as much
// as one exact evaluation, and spare many where reward is far away.
func (m *MDP) lookAhead(v []float64) [][]float64 {
	for range m.States / m.Actions {
		v = rowMaxima(m.actionValues(v))
	}
	return m.actionValues(v)
}

func rowMaxima(table [][]float64) []float64 {
	maxima := make([]float64, len(table))
	for i, row := range table {
		maxima[i] = floats.Max(row)
	}
	return maxima
}

func greedy(q [][]float64) (choices []int, pi [][]float64) {
	choices, pi = make([]int, len(q)), newTable(len(q), len(q[0]))
	for s, row := range q {
		choices[s] = floats.MaxIdx(row)
		pi[s][choices[s]] = 1
	}
	return choices, pi
}

func (p *Policy) optimum(choices []int, q [][]float64) Optimum {
	o := Optimum{Policy: choices, V: p.V, JStart: p.JStart(), JMu: Number(math.NaN()), ActionGap: Number(math.Inf(1))}
	if class, _ := closedClass(p.P); class != nil {
		p.Mu = stationary(p.P, class)
		o.JMu = Number(p.JMu())
	}
	for _, row := range q {
		if slices.Sort(row); len(row) > 1 {
			o.ActionGap = min(o.ActionGap, Number(row[len(row)-1]-row[len(row)-2]))
		}
	}
	return o
}
