package lab

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func blank(states, actions int, gamma float64) (Definition, error) {
	d := Definition{Gamma: gamma}
	if err := cmp.Or(checkRange("states", float64(states), 0, MaxStates), checkRange("actions", float64(actions), 0, MaxActions)); err != nil {
		return d, err
	}
	if err := checkSize(states, actions); err != nil {
		return d, err
	}
	for range states {
		d.Transitions = append(d.Transitions, newTable(actions, states))
	}
	d.Rewards = newTable(states, actions)
	return d, nil
}

// Garnet draws an MDP in which each action leads to that many random states,
// with rewards uniform in [−1, 1]. One branch of action 0 goes to the next state
// round, so that every state can reach every other.
func Garnet(rng *rand.Rand, states, actions, branches int, gamma float64) (*MDP, error) {
	d, err := blank(states, actions, gamma)
	if err := cmp.Or(err, checkRange("branches", float64(branches), 0, float64(states))); err != nil {
		return nil, err
	}
	for s, rows := range d.Transitions {
		for a, row := range rows {
			targets := rng.Perm(states)[:branches]
			shift := 0
			if a == 0 {
				shift = states + s + 1 - targets[0]
			}
			for _, next := range targets {
				row[(next+shift)%states] = rng.ExpFloat64()
			}
			floats.Scale(1/floats.Sum(row), row)
			d.Rewards[s][a] = 2*rng.Float64() - 1
		}
	}
	return New(d)
}

// Chain is a row of states. Action 0 steps left and action 1 right, except that
// with probability slip the step goes the other way. The left half pays −1 and
// the right half 1.
func Chain(states int, slip, gamma float64) (*MDP, error) {
	d, err := blank(states, 2, gamma)
	if err != nil {
		return nil, err
	}
	for s, rows := range d.Transitions {
		for a, right := range []float64{slip, 1 - slip} {
			rows[a][max(s-1, 0)] += 1 - right
			rows[a][min(s+1, states-1)] += right
			d.Rewards[s][a] = math.Copysign(1, float64(2*s+1-states))
		}
	}
	return New(d)
}

// Ring is a one-way circle of states, so its TD matrix has complex eigenvalues.
// Action 1 moves on, and action 0 does too except that it stays with probability
// stay. The reward is the cosine of the state's angle.
func Ring(states int, stay, gamma float64) (*MDP, error) {
	d, err := blank(states, 2, gamma)
	if err != nil {
		return nil, err
	}
	for s, rows := range d.Transitions {
		for a, stays := range []float64{stay, 0} {
			rows[a][s] += stays
			rows[a][(s+1)%states] += 1 - stays
			d.Rewards[s][a] = math.Cos(2 * math.Pi * float64(s) / float64(states))
		}
	}
	return New(d)
}

// WithFeatures is the same MDP with other features. Nil is one-hot.
func (m *MDP) WithFeatures(features [][]float64) (*MDP, error) {
	other := *m
	other.Features, other.phi = features, nil
	if err := other.checkFeatures(); err != nil {
		return nil, err
	}
	return &other, nil
}

// WithRandomFeatures draws features whose E[φφᵀ] under the uniform policy has
// that condition number, with eigenvalues evenly spaced in their logarithm. The
// longest φ has norm 1. A single feature always has condition number 1.
func (m *MDP) WithRandomFeatures(rng *rand.Rand, size int, condition float64) (*MDP, error) {
	if err := cmp.Or(checkRange("size", float64(size), 0, float64(len(m.recurrent))), checkRange("condition", condition, 1-rounding, 1e12)); err != nil {
		return nil, err
	}
	uniform, err := m.Evaluate(nil)
	if err != nil {
		return nil, err
	}
	// Columns that are orthonormal under μ, then stretched, then rotated.
	columns, rotation := newTable(size, m.States), normalTable(rng, size, size, 1)
	for j, column := range columns {
		for s, mu := range uniform.Mu {
			column[s] = math.Sqrt(mu) * rng.NormFloat64()
		}
		orthonormalise(column, columns[:j])
		orthonormalise(rotation[j], rotation[:j])
	}
	for j, row := range rotation {
		floats.Scale(math.Pow(condition, -0.5*float64(j)/float64(max(size-1, 1))), row)
	}
	phi, longest := product(dense(columns).T(), dense(rotation)), 0.0
	for s, row := range rowsOf(phi) {
		floats.Scale(1/math.Sqrt(cmp.Or(uniform.Mu[s], 1)), row)
		longest = max(longest, mat.Norm(vector(row), 2))
	}
	phi.Scale(1/longest, phi)
	return m.WithFeatures(rowsOf(phi))
}
