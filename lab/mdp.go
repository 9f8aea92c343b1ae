// Package lab solves finite MDPs exactly, in float64, and runs the product's own
// Algorithm 1 on them, so that what the paper proves can be measured. Numbers in
// brackets are the equations of arXiv 2408.06945.
//
// Policies are tabular softmaxes: π(·|s) = softmax(logits[s]). [Solve] and
// [Rate] are the commands of the same names, and package lab/claims is lab paper.
package lab

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The limits of an MDP.
const (
	MaxStates      = 2000
	MaxActions     = 1000
	MaxTransitions = 16_000_000 // states × actions × states
	MaxReward      = 1e12
	MaxHorizon     = 10_000
)

// rounding is how far a sum of probabilities or a feature's length may pass 1,
// so that numbers saved as float32 are accepted.
const rounding = 1e-6

// A Definition is an MDP as its JSON file has it.
type Definition struct {
	Gamma       float64       `json:"gamma"`
	Transitions [][][]float64 `json:"transitions"`        // [state][action][next state]
	Rewards     [][]float64   `json:"rewards"`            // [state][action]
	Features    [][]float64   `json:"features,omitempty"` // [state][feature]; nil is one-hot
	Start       []float64     `json:"start,omitempty"`    // nil is uniform
}

// An MDP is a Definition that has been checked. Do not change it. It is safe
// for concurrent use.
type MDP struct {
	Definition
	States, Actions int

	phi        *mat.Dense // nil for one-hot features
	recurrent  []int      // the states that the chain keeps visiting
	period     int
	cumulative func() [][][]float64 // of Transitions, for sampling
}

// An EntryError names the entry of a Definition that is wrong.
type EntryError struct {
	Key     string
	Index   []int
	Problem string
}

func (e *EntryError) Error() string {
	var name strings.Builder
	for _, i := range e.Index {
		fmt.Fprintf(&name, "[%d]", i)
	}
	return e.Key + name.String() + " " + e.Problem
}

// An entry is a place in a Definition.
type entry struct {
	key   string
	index []int
}

func (e entry) at(i int) entry { return entry{e.key, append(slices.Clip(e.index), i)} }

func (e entry) errorf(format string, args ...any) error {
	return &EntryError{e.key, e.index, fmt.Sprintf(format, args...)}
}

// New checks d, and keeps its slices. Probabilities are rescaled to sum to
// exactly 1. Its errors are of type [*EntryError].
func New(d Definition) (*MDP, error) {
	m := &MDP{Definition: d, States: len(d.Transitions)}
	for _, check := range []func() error{m.checkGamma, m.checkSize, m.checkTransitions, m.checkRewards, m.checkStart, m.checkChain, m.checkFeatures} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	m.cumulative = sync.OnceValue(m.cumulate)
	return m, nil
}

// FeatureSize is the length of φ and of w.
func (m *MDP) FeatureSize() int {
	if m.phi == nil {
		return m.States
	}
	return len(m.Features[0])
}

// RewardBound is R_r, the largest |r|.
func (m *MDP) RewardBound() float64 {
	return floats.Norm(slices.Concat(m.Rewards...), math.Inf(1))
}

// Radius is the default R_w: twice the longest that V can be.
func (m *MDP) Radius() float64 {
	return 2 * m.RewardBound() * math.Sqrt(float64(m.States)) / (1 - m.Gamma)
}

func (m *MDP) checkGamma() error {
	if !(m.Gamma > 0 && m.Gamma < 1) {
		return entry{key: "gamma"}.errorf("is %v, and must lie strictly between 0 and 1", m.Gamma)
	}
	return nil
}

func (m *MDP) checkSize() error {
	e := entry{key: "transitions"}
	if m.States == 0 || len(m.Transitions[0]) == 0 {
		return e.errorf("is empty: it needs at least one state and one action")
	}
	m.Actions = len(m.Transitions[0])
	return checkSize(m.States, m.Actions)
}

func checkSize(states, actions int) error {
	switch e := (entry{key: "transitions"}); {
	case states > MaxStates:
		return e.errorf("has %d states, and the limit is %d", states, MaxStates)
	case actions > MaxActions:
		return e.at(0).errorf("has %d actions, and the limit is %d", actions, MaxActions)
	case states*states > MaxTransitions/actions:
		return e.errorf("has %d states and %d actions, and the limit of states × actions × states is %d", states, actions, MaxTransitions)
	}
	return nil
}

func checkLength(e entry, got, want int, each string) error {
	if got != want {
		return e.errorf("has length %d, and needs %d: one for each %s", got, want, each)
	}
	return nil
}

// checkTable wants a row for each state, with entries no larger than limit.
func (m *MDP) checkTable(e entry, table [][]float64, columns int, each string, limit float64) error {
	if err := checkLength(e, len(table), m.States, "state"); err != nil {
		return err
	}
	for s, row := range table {
		if err := checkLength(e.at(s), len(row), columns, each); err != nil {
			return err
		}
		for j, x := range row {
			if !(math.Abs(x) <= limit) {
				return e.at(s).at(j).errorf("is %v, and the limit is ±%g", x, limit)
			}
		}
	}
	return nil
}

func (m *MDP) checkDistribution(e entry, p []float64) error {
	if err := checkLength(e, len(p), m.States, "state"); err != nil {
		return err
	}
	for i, x := range p {
		if !(x >= 0) {
			return e.at(i).errorf("is %v, which is not a probability", x)
		}
	}
	sum := floats.Sum(p)
	if math.Abs(sum-1) > rounding {
		return e.errorf("sums to %.9g, not 1", sum)
	}
	floats.Scale(1/sum, p)
	return nil
}

func (m *MDP) checkTransitions() error {
	for s, rows := range m.Transitions {
		e := entry{"transitions", []int{s}}
		if err := checkLength(e, len(rows), m.Actions, "action"); err != nil {
			return err
		}
		for a, row := range rows {
			if err := m.checkDistribution(e.at(a), row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *MDP) checkRewards() error {
	return m.checkTable(entry{key: "rewards"}, m.Rewards, m.Actions, "action", MaxReward)
}

func (m *MDP) checkStart() error {
	if m.Start == nil {
		m.Start = slices.Repeat([]float64{1 / float64(m.States)}, m.States)
	}
	return m.checkDistribution(entry{key: "start"}, m.Start)
}

func (m *MDP) checkFeatures() error {
	e := entry{key: "features"}
	if m.Features == nil {
		return nil
	}
	if len(m.Features) == 0 || len(m.Features[0]) == 0 {
		return e.errorf("is empty: leave it out for one-hot features")
	}
	if err := m.checkTable(e, m.Features, len(m.Features[0]), "feature", math.MaxFloat64); err != nil {
		return err
	}
	for s, row := range m.Features {
		if length := floats.Norm(row, 2); length > 1+rounding {
			return e.at(s).errorf("has norm %.9g, and the paper needs ‖φ‖ ≤ 1: divide all features by the largest norm", length)
		}
	}
	m.phi = dense(m.Features)
	if column := m.dependentFeature(); column >= 0 {
		where := ""
		if len(m.recurrent) < m.States {
			where = " on the states that the chain keeps visiting"
		}
		return e.errorf("are linearly dependent%s: column %d is zero or a combination of the columns before it", where, column)
	}
	return nil
}

// dependentFeature is the first column that Gram-Schmidt leaves nothing of, or -1.
func (m *MDP) dependentFeature() int {
	var basis [][]float64
	for j := range m.FeatureSize() {
		column := make([]float64, len(m.recurrent))
		for i, s := range m.recurrent {
			column[i] = m.Features[s][j]
		}
		before := floats.Norm(column, 2)
		if orthonormalise(column, basis) <= 1e-7*before {
			return j
		}
		basis = append(basis, column)
	}
	return -1
}
