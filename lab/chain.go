package lab

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A softmax gives every action some probability, so which states lead to which
// is the same under every policy, and is worked out once.

// checkChain finds the closed class of states, which must be the only one.
func (m *MDP) checkChain() error {
	p, _ := m.mix(slices.Repeat([][]float64{slices.Repeat([]float64{1}, m.Actions)}, m.States))
	if m.recurrent, m.period = closedClass(p); m.recurrent == nil {
		a, b := separateStates(p)
		return entry{"transitions", []int{b}}.errorf(
			"never leads to state %d, nor does that lead here, so the chain has no unique stationary distribution", a)
	}
	return nil
}

// distances is the least number of steps from a state to each other, or -1.
func distances(p mat.Matrix, from int) []int {
	n, _ := p.Dims()
	steps := slices.Repeat([]int{-1}, n)
	steps[from] = 0
	visit(p, from, steps)
	return steps
}

// visit searches breadth first through the states whose steps are still -1.
func visit(p mat.Matrix, from int, steps []int) {
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for next := range steps {
			if steps[next] < 0 && p.At(queue[0], next) > 0 {
				steps[next] = steps[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
}

// recurrentState returns a state of a closed class, among those whose steps are
// -1: the last one that no search backwards from an earlier one has met.
func recurrentState(p mat.Matrix, steps []int) (state int) {
	for s := range steps {
		if steps[s] < 0 {
			state, steps[s] = s, 0
			visit(p.T(), s, steps)
		}
	}
	return state
}

// separateStates returns a recurrent state, and one of another closed class, or -1.
func separateStates(p mat.Matrix) (a, b int) {
	n, _ := p.Dims()
	a = recurrentState(p, slices.Repeat([]int{-1}, n))
	if toA := distances(p.T(), a); slices.Contains(toA, -1) {
		return a, recurrentState(p, toA)
	}
	return a, -1
}

// closedClass returns the states that a chain keeps visiting, and their period,
// or nil if they depend on where it starts.
func closedClass(p *mat.Dense) (states []int, period int) {
	root, other := separateStates(p)
	if other >= 0 {
		return nil, 0
	}
	steps := distances(p, root)
	for s := range steps {
		if steps[s] < 0 {
			continue
		}
		states = append(states, s)
		for next, probability := range p.RawRowView(s) {
			if probability > 0 && period != 1 {
				period = gcd(period, steps[s]+1-steps[next])
			}
		}
	}
	return states, period
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// stationary is μ of a chain with that closed class, by the elimination of
// Grassmann, Taksar and Heyman. It never subtracts, so even the rarest state's
// probability has all its digits, and λ with it.
func stationary(p *mat.Dense, class []int) []float64 {
	n := len(class)
	a := newTable(n, n)
	for i, s := range class {
		row := p.RawRowView(s)
		for j, next := range class {
			a[i][j] = row[next]
		}
	}
	leaving := make([]float64, n)
	for k := n - 1; k > 0; k-- {
		leaving[k] = max(floats.Sum(a[k][:k]), 1e-300)
		for _, row := range a[:k] {
			if row[k] > 0 {
				floats.AddScaled(row[:k], row[k]/leaving[k], a[k][:k])
			}
		}
	}
	x := make([]float64, n)
	x[0] = 1
	for k := 1; k < n; k++ {
		for i, row := range a[:k] {
			x[k] += x[i] * row[k] / leaving[k]
		}
		floats.Scale(1/(1+x[k]), x[:k+1])
	}
	mu := make([]float64, p.RawMatrix().Rows)
	for i, s := range class {
		mu[s] = x[i]
	}
	return mu
}
