package lab

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/internal/stream"
)

// Errors are the two terms of Corollary 1.
type Errors struct {
	Gradient float64 // ‖G(v)‖²
	Critic   float64 // ‖w − w*(v)‖²
}

// Total is their sum.
func (e Errors) Total() float64 { return e.Gradient + e.Critic }

// A Snapshot is the exact state of a run at one frame.
type Snapshot struct {
	Errors
	JMu       float64
	WStarNorm float64
}

// A Trial is one run of K frames.
type Trial struct {
	Errors               // the means over k = 0 … K−1
	First, Last Snapshot // at k = 0 and K
	// LongestWStar is the largest ‖w*‖ that was met. R_w must be no smaller.
	LongestWStar float64
}

// Measure solves the MDP at the run's present actor.
func (m *MDP) Measure(r *Run) (Snapshot, error) {
	p, err := m.Evaluate(r.Actor())
	if err != nil {
		return Snapshot{}, fmt.Errorf("at frame %d: %w", r.k, err)
	}
	wStar, err := p.WStar(r.settings.Horizon)
	if err != nil {
		return Snapshot{}, fmt.Errorf("at frame %d: %w", r.k, err)
	}
	gradient, critic := TableNorm(p.G()), floats.Distance(r.Critic(), wStar, 2)
	return Snapshot{Errors{gradient * gradient, critic * critic}, p.JMu(), floats.Norm(wStar, 2)}, nil
}

// Trial runs Algorithm 1 for s.Frames frames, and averages its exact errors.
//
// Solving the MDP costs far more than a frame, so one frame is drawn from each of
// a row of spans, and stands for its span. That leaves the mean unbiased. The span
// that starts at frame k has 1 + k/detail frames, since errors change fastest
// early on; a detail of K measures every frame.
func (m *MDP) Trial(ctx context.Context, s Settings, detail, seed int64) (t Trial, err error) {
	// Each K has its own stream, so that the points of a slope are independent.
	r, err := m.NewRun(s, stream.New(seed, "trial", s.Frames).Rand)
	if err != nil {
		return t, err
	}
	frames, picks := r.settings.Frames, stream.New(seed, "spans", s.Frames)
	for from := int64(0); from < frames; {
		span := min(1+from/max(detail, 1), frames-from)
		at, err := m.measureAt(ctx, r, from+picks.Int64N(span))
		if err != nil {
			return t, err
		}
		if from == 0 {
			t.First = at
		}
		share := float64(span) / float64(frames)
		t.Gradient, t.Critic = t.Gradient+share*at.Gradient, t.Critic+share*at.Critic
		t.LongestWStar, from = max(t.LongestWStar, at.WStarNorm), from+span
	}
	t.Last, err = m.measureAt(ctx, r, frames)
	return t, err
}

func (m *MDP) measureAt(ctx context.Context, r *Run, frame int64) (Snapshot, error) {
	for r.k < frame && ctx.Err() == nil {
		r.Step()
	}
	if err := ctx.Err(); err != nil {
		return Snapshot{}, err
	}
	return m.Measure(r)
}

// affordableDetail keeps the cost of measuring near that of running.
func (m *MDP) affordableDetail() int64 {
	return int64(min(max(2e5/math.Pow(float64(m.States), 2), 3), 128))
}
