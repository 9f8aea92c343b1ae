package learn

import (
	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/nn"
)

// Terminal is the Next of a step that terminated its episode.
const Terminal = -1

// A Frame is the experience behind one update. Rows 0 … Steps-1 are steps, with
// those of one trajectory in order. The rows after them hold only observations,
// to bootstrap from where a trajectory was truncated or met the frame's end.
type Frame struct {
	Steps, Rows int

	// For every row. A Learner fills Input and Features from Obs.
	Obs      []float64 // raw
	Input    nn.Input
	Features kernel.Matrix

	// For every step.
	Actions
	Reward []float64
	// Next is the row of the observation that followed: the next row, if the
	// trajectory goes on, a bootstrap row, or Terminal.
	Next []int32
}

// Actions holds what was decided in each of a number of rows.
type Actions struct {
	Choices []int32   // each counted from 0
	Values  []float32 // Gaussian samples, before any clipping
	Mask    []bool    // nil if every choice is always legal
	LogProb []float32 // under the policy that acted
}

// NewActions allocates rows of Actions.
func NewActions(head *Head, rows int) Actions {
	a := Actions{
		Choices: make([]int32, rows*len(head.Choices)),
		Values:  make([]float32, rows*head.Means()),
		LogProb: make([]float32, rows),
	}
	if head.Masked {
		a.Mask = make([]bool, rows*head.Logits())
	}
	return a
}

// CopyRow sets row i to row j of src.
func (a *Actions) CopyRow(i int, src *Actions, j int) {
	rows := len(a.LogProb)
	copyRow(a.Choices, i, src.Choices, j, rows)
	copyRow(a.Values, i, src.Values, j, rows)
	copyRow(a.Mask, i, src.Mask, j, rows)
	a.LogProb[i] = src.LogProb[j]
}

func copyRow[T any](dst []T, i int, src []T, j, dstRows int) {
	width := len(dst) / dstRows
	copy(dst[i*width:(i+1)*width], src[j*width:])
}

// NewFrame makes room for that many steps. Each may need a bootstrap row, but
// memory that is never touched costs nothing.
func NewFrame(actor *Actor, features, steps int) *Frame {
	return &Frame{
		Obs:      make([]float64, 2*steps*actor.Input.Fields()),
		Input:    nn.NewInput(actor.Input, 2*steps),
		Features: kernel.NewMatrix(2*steps, features),
		Actions:  NewActions(actor.Head, steps),
		Reward:   make([]float64, steps),
		Next:     make([]int32, steps),
	}
}

// ObsRow is the raw observation of row i.
func (f *Frame) ObsRow(i int) []float64 {
	size := f.Input.Dense.Stride + f.Input.OneHots
	return f.Obs[i*size : (i+1)*size]
}

// Bootstrap makes obs the observation that followed step i, and ends its trajectory.
func (f *Frame) Bootstrap(i int, obs []float64) {
	copy(f.ObsRow(f.Rows), obs)
	f.Next[i] = int32(f.Rows)
	f.Rows++
}

// continues reports whether step i+1 belongs to step i's trajectory.
func (f *Frame) continues(i int) bool { return int(f.Next[i]) == i+1 && i+1 < f.Steps }

// advantages sets dst[i] = Σ (γλ)^l δ[i+l], up to the end of i's trajectory,
// where δ = r + γV' − V. With λ = 0 that is the δ of (11), and with λ = 1 it is
// the multi-step return less V. The values leave out the constant baseline/(1 − γ).
func (f *Frame) advantages(dst, values []float32, gamma, lambda, baseline float64) {
	afterTermination := -baseline / (1 - gamma)
	sum := 0.0
	for i := f.Steps - 1; i >= 0; i-- {
		next := afterTermination
		if f.Next[i] != Terminal {
			next = float64(values[f.Next[i]])
		}
		if !f.continues(i) {
			sum = 0
		}
		sum = f.Reward[i] - baseline + gamma*next - float64(values[i]) + gamma*lambda*sum
		dst[i] = float32(sum)
	}
}

// Count returns 0 … n-1.
func Count(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
