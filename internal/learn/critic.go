// Package learn is HB-A2C: it turns frames of experience into a better actor and
// critic. It knows nothing of environments, files or clocks. Numbers in brackets
// are the equations of arXiv 2408.06945.
//
// [Paper] is Algorithm 1, and the default recipe is built around the same
// [Critic] and [Actor]. A [Learner] feeds either from raw observations.
package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
)

// A Critic is the linear value function V(s) = φ(s)·w, with its momentum.
type Critic struct {
	W, Momentum       []float32 // padded with zeros
	Eta, Beta, Radius float64   // η₁, β and R_w
	Projections       int64     // how many steps have left the ball
	scratch           [1]float32
}

// NewCritic starts at w = n = 0. The caller sets Eta, Beta and Radius.
func NewCritic(features int) *Critic {
	return &Critic{W: padded(features), Momentum: padded(features)}
}

// Step applies the heavy-ball recursion (12) to the semi-gradient g, which is
// as long as W.
func (c *Critic) Step(g []float32) {
	kernel.Mix(c.Momentum, float32(1-c.Eta), float32(c.Eta), g) // (12a)
	kernel.Axpy(c.W, float32(-c.Beta), c.Momentum)              // (12b)
	if norm := c.Norm(c.W); norm > c.Radius {
		kernel.Scale(c.W, float32(c.Radius/norm))
		c.Projections++
	}
}

// Norm is the length of W or of Momentum.
func (c *Critic) Norm(x []float32) float64 { return norm(x, &c.scratch) }

func norm(x []float32, scratch *[1]float32) float64 { return math.Sqrt(squaredNorm(x, scratch)) }

// squaredNorm falls back on float64 where squares leave float32's range, which
// rewards of 1e18 or 1e-18 bring about.
func squaredNorm(x []float32, scratch *[1]float32) float64 {
	sum := kernel.SquaredNorm(x, scratch)
	if sum > 1e-30 && sum < 1e30 {
		return sum
	}
	sum = 0
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
