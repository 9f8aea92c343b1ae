package lab

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Policy is a tabular softmax on an MDP, with its exact values.
type Policy struct {
	Pi [][]float64 // [state][action]
	P  *mat.Dense  // the chain that it induces
	Mu []float64   // the stationary distribution μ
	V  []float64   // (1)

	m          *MDP
	r          []float64 // the mean reward in each state
	discounted *system   // I − γP
	lambda     func() float64
}

// Evaluate finds the values of the policy with those logits, [state][action].
// Nil is the uniform policy.
func (m *MDP) Evaluate(logits [][]float64) (*Policy, error) {
	if logits == nil {
		logits = newTable(m.States, m.Actions)
	}
	if err := m.checkLogits(logits); err != nil {
		return nil, err
	}
	p, err := m.values(softmax(logits))
	if err == nil {
		p.Mu, p.lambda = stationary(p.P, m.recurrent), sync.OnceValue(p.findLambda)
	}
	return p, err
}

func (m *MDP) checkLogits(logits [][]float64) error {
	return m.checkTable(entry{key: "logits"}, logits, m.Actions, "action", math.MaxFloat32)
}

// values leaves out Mu.
func (m *MDP) values(pi [][]float64) (_ *Policy, err error) {
	p := &Policy{m: m, Pi: pi}
	p.P, p.r = m.mix(pi)
	if p.discounted, err = factorise(identityMinus(m.Gamma, p.P), "gamma is so close to 1 that I − γP"); err != nil {
		return nil, err
	}
	p.V = p.discounted.solve(p.r, false)
	return p, nil
}

func softmax(logits [][]float64) [][]float64 {
	const rarest = -200 // no action's probability rounds to 0, which could cut the chain
	pi := newTable(len(logits), len(logits[0]))
	for s, row := range logits {
		largest := floats.Max(row)
		for a, logit := range row {
			pi[s][a] = math.Exp(max(logit-largest, rarest))
		}
		floats.Scale(1/floats.Sum(pi[s]), pi[s])
	}
	return pi
}

// mix sums the transitions and rewards of each state's actions, with those weights.
func (m *MDP) mix(weights [][]float64) (p *mat.Dense, r []float64) {
	p, r = mat.NewDense(m.States, m.States, nil), make([]float64, m.States)
	for s, row := range weights {
		for a, weight := range row {
			if weight != 0 {
				floats.AddScaled(p.RawRowView(s), weight, m.Transitions[s][a])
			}
		}
		r[s] = floats.Dot(row, m.Rewards[s])
	}
	return p, r
}

// actionValues is Q = r + γ E[v(s′)].
func (m *MDP) actionValues(v []float64) [][]float64 {
	q := newTable(m.States, m.Actions)
	for s, row := range q {
		for a := range row {
			row[a] = m.Rewards[s][a] + m.Gamma*floats.Dot(m.Transitions[s][a], v)
		}
	}
	return q
}

// throughSoftmax turns a gradient with respect to π into one with respect to
// the logits, or a change of the logits into one of π: the Jacobian is symmetric.
func (p *Policy) throughSoftmax(x [][]float64) [][]float64 {
	y := newTable(p.m.States, p.m.Actions)
	for s, pi := range p.Pi {
		mean := floats.Dot(pi, x[s])
		for a := range pi {
			y[s][a] = pi[a] * (x[s][a] - mean)
		}
	}
	return y
}

// meanScore is E[h] of (11), for states with those weights and the critic v.
func (p *Policy) meanScore(weights, v []float64) [][]float64 {
	return scaleRows(weights, p.throughSoftmax(p.m.actionValues(v)))
}

func scaleRows(weights []float64, table [][]float64) [][]float64 {
	for s, row := range table {
		floats.Scale(weights[s], row)
	}
	return table
}

// JStart is the objective (3), from the MDP's start distribution.
func (p *Policy) JStart() float64 { return (1 - p.m.Gamma) * floats.Dot(p.m.Start, p.V) }

// JMu is the objective (3) from μ, which is the average reward.
func (p *Policy) JMu() float64 { return floats.Dot(p.Mu, p.r) }

// G is the paper's ∇J: (10) with the true V, and the start frozen at μ.
func (p *Policy) G() [][]float64 { return p.meanScore(p.Mu, p.V) }

// GradJStart is the gradient of JStart.
func (p *Policy) GradJStart() [][]float64 {
	occupancy := p.discounted.solve(p.m.Start, true)
	floats.Scale(1-p.m.Gamma, occupancy)
	return p.meanScore(occupancy, p.V)
}

// Lambda is λ, the smallest eigenvalue of E[φφᵀ].
func (p *Policy) Lambda() float64 { return p.lambda() }

func (p *Policy) findLambda() float64 {
	if p.m.phi == nil {
		return floats.Min(p.Mu)
	}
	least, _ := SymmetricRange(p.m.expectation(p.Mu, p.m.phi))
	return max(least, 0)
}

// expectation is Fᵀ diag(weights) x, where F holds the features.
func (m *MDP) expectation(weights []float64, x *mat.Dense) *mat.Dense {
	weighted := mat.DenseCopyOf(x)
	scaleRows(weights, rowsOf(weighted))
	if m.phi == nil {
		return weighted
	}
	return product(m.phi.T(), weighted)
}

// critic is φ(s)·w in every state.
func (m *MDP) critic(w []float64) []float64 {
	if m.phi == nil {
		return w
	}
	return times(m.phi, w)
}

// sumFeatures is Σ x(s) φ(s).
func (m *MDP) sumFeatures(x []float64) []float64 {
	if m.phi == nil {
		return x
	}
	return times(m.phi.T(), x)
}

// backups returns v, then r + γPv, and so on for that many steps.
func (p *Policy) backups(v []float64, steps int) [][]float64 {
	all := [][]float64{v}
	for range steps {
		v = times(p.P, v)
		all = append(all, floats.AddScaledTo(v, p.r, p.m.Gamma, v))
	}
	return all
}

// MeanSemiGradient is E[g] of (6) at w, for frames of that horizon whose first
// state has the distribution first. With Mu it is the full semi-gradient of (7).
func (p *Policy) MeanSemiGradient(first, w []float64, horizon int) []float64 {
	v := p.backups(p.m.critic(w), horizon)
	return p.m.sumFeatures(entrywise(first, floats.SubTo(slices.Clone(v[0]), v[0], v[horizon])))
}
