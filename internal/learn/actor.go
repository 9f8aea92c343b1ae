package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/nn"
)

// A Head says what an actor's outputs mean: the logits of each softmax choice,
// then the means of a diagonal Gaussian.
type Head struct {
	Choices []int  // how many values each has
	Bounded []bool // for each mean, whether the action is clipped to ±1
	Masked  bool
}

// Logits is the number of outputs before the means.
func (h *Head) Logits() int {
	sum := 0
	for _, n := range h.Choices {
		sum += n
	}
	return sum
}

// Means is the size of the Gaussian.
func (h *Head) Means() int { return len(h.Bounded) }

// Shape is that of a network with this head. Its extra parameters are log σ.
func (h *Head) Shape(input nn.InputShape, hidden []int) nn.Shape {
	return nn.Shape{Input: input, Hidden: hidden, Outputs: h.Logits() + h.Means(), Extra: h.Means()}
}

// LargestWeight is where the sums of a forward pass could begin to overflow.
const LargestWeight = 1e15

// An Actor is the policy π_v, where v is the network's parameters.
type Actor struct {
	*nn.Net
	Head *Head
}

// LogSigma is log σ of each Gaussian dimension. It does not depend on the state.
func (a *Actor) LogSigma() []float32 { return a.ExtraIn(a.Params)[:a.Extra] }

// MeanSigma is the mean standard deviation, or NaN without a Gaussian.
func (a *Actor) MeanSigma() float64 {
	var m Moments
	for _, logSigma := range a.LogSigma() {
		m.Add(math.Exp(float64(logSigma)))
	}
	return m.Mean()
}

// SetSigma gives every Gaussian dimension that standard deviation.
func (a *Actor) SetSigma(sigma float64) {
	for i := range a.LogSigma() {
		a.LogSigma()[i] = float32(math.Log(sigma))
	}
}

// Clone returns an independent copy.
func (a *Actor) Clone() *Actor { return &Actor{a.Net.Clone(), a.Head} }

// blockRows is how many rows go through the network at a time, so that the
// activations of a 64x64 actor stay in the L1 cache.
const blockRows = 64

// A Workspace is one goroutine's space for running actors of one shape. Fill
// In, call Run, then ask the Distribution.
type Workspace struct {
	*nn.Pass
	Distribution
	weights []float32 // of each row's score in a gradient
}

// NewWorkspace makes room for that many rows at a time.
func NewWorkspace(a *Actor, rows int) *Workspace {
	rows = kernel.Pad(rows) // which the softmax reads and writes
	return &Workspace{nn.NewPass(a.Shape, rows), newDistribution(a.Head, rows), make([]float32, rows)}
}

// Run finds the policy for the first len(rows) rows of In. Their actions are
// the listed rows of actions.
func (w *Workspace) Run(a *Actor, actions *Actions, rows []int32) {
	w.out = a.Forward(w.Pass, len(rows))
	w.logSigma, w.actions, w.rows = a.ExtraIn(a.Params), actions, rows
}

// RunOne is Run for a single decision outside training. Its action is row 0 of actions.
func (w *Workspace) RunOne(a *Actor, actions *Actions) {
	w.out = a.ForwardOne(w.Pass)
	w.logSigma, w.actions, w.rows = a.ExtraIn(a.Params), actions, firstRow
}

var firstRow = []int32{0}

// score returns log π(a|s) for rows of a frame.
func (w *Workspace) score(a *Actor, f *Frame, rows []int32) []float32 {
	w.In.Gather(&f.Input, rows)
	w.Run(a, &f.Actions, rows)
	w.normalise()
	return w.logProbs()
}

// gradient sets grad to Σ weights[i] ∇log π(a_i|s_i) over the rows just scored,
// plus the gradient of the bonus, or adds that to it.
func (w *Workspace) gradient(a *Actor, b Bonus, grad []float32, add bool, stats *Stats) {
	dOut, dLogSigma := w.OutputGradient(), a.ExtraIn(grad)
	if !add {
		clear(dLogSigma)
	}
	w.softmaxGradient(dOut, w.weights, b, stats)
	w.gaussianGradient(dOut, dLogSigma, w.weights, b, stats)
	a.Backward(w.Pass, len(w.rows), grad, add)
	stats.Scored += float64(len(w.rows))
}

// A Bonus is the weights of what the recipe adds to each row's objective.
type Bonus struct {
	Entropy float32 // of each choice
	// Barrier weighs the mean log-probability of a choice's legal values. Unlike
	// the entropy's, its pull does not vanish with a value's probability.
	Barrier float32
	// Floor is not a weight, but the share of each choice to keep spread over all its values.
	Floor        float32
	Sigma        float32 // the Gaussian's entropy, which is Σ log σ
	BoundPenalty float32 // taken off, for max(|μ| − 1, 0)²
}
