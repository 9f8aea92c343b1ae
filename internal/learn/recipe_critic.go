package learn

import (
	"math"
	"slices"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/pool"
)

// A criticFit is the recipe's use of the critic: several passes of (12) over
// minibatches of a frame, toward λ-returns, at a step that is measured.
type criticFit struct {
	*Learner

	baseline  float64   // V is φ·w + baseline/(1 − γ)
	maxReward float64   // the largest |r| so far
	curvature float64   // a high estimate of the top eigenvalue of E[φφᵀ]
	direction []float32 // its eigenvector
	scales    adam

	values, targets, errors, g []float32
	valuesJob                  pool.Job
}

func newCriticFit(l *Learner) *criticFit {
	floats := func(n int) []float32 { return make([]float32, n) }
	c := &criticFit{
		Learner: l, direction: floats(len(l.Critic.W)), scales: newAdam(len(l.features.logScale), 0.9, 0.99),
		values: floats(2 * l.FrameSteps), targets: floats(l.FrameSteps), errors: floats(l.FrameSteps), g: floats(len(l.Critic.W)),
	}
	c.valuesJob = c.findValues
	return c
}

// update fits the critic to the frame, and leaves V of every row in values.
func (c *criticFit) update(f *Frame) {
	c.observeRewards(f)
	order := c.shuffled()
	c.setStep(f, order)
	for pass := range c.CriticPasses {
		c.refreshValues()
		f.advantages(c.targets, c.values, c.Gamma, c.CriticLambda, c.baseline)
		if pass == 0 {
			c.learnScales(order, c.targets[:f.Steps])
		}
		kernel.Axpy(c.targets[:f.Steps], 1, c.values)
		if pass == 0 {
			c.Stats.Targets.Merge(momentsOf(c.targets[:f.Steps]))
		} else {
			c.shuffled()
		}
		for batch, batches := 0, pieces(f.Steps, c.CriticMinibatch); batch < batches; batch++ {
			c.step(f, piece(order, batch, batches))
		}
	}
	c.refreshValues()
	kernel.Exp(c.features.scale, c.features.logScale) // only now, since the frame's features had the old scales
}

// step applies (12) to g = mean φ(φ·w − y).
func (c *criticFit) step(f *Frame, rows []int32) {
	kernel.RowDots(c.errors, f.Features, rows, c.Critic.W)
	share := 1 / float32(len(rows))
	for i, row := range rows {
		c.errors[i] = (c.errors[i] - c.targets[row]) * share
	}
	kernel.RowSum(c.g, f.Features, rows, c.errors)
	c.Critic.Step(c.g)
}

// valueRows is the size of a task of findValues.
const valueRows = 256

func (c *criticFit) refreshValues() { c.threads.Run(pieces(c.frame.Rows, valueRows), c.valuesJob) }

func (c *criticFit) findValues(task, _ int) {
	f, tasks := c.frame, pieces(c.frame.Rows, valueRows)
	from, to := task*f.Rows/tasks, (task+1)*f.Rows/tasks
	kernel.Dots(kernel.Matrix{Data: c.values[from:], Stride: 1}, f.Features.From(from), to-from, c.Critic.W)
}

// observeRewards sets the baseline from the first frame, and the radius.
//
// Rewards are not simply centred: where they are negative, w = 0 is optimistic,
// and that is what explores. So only the part of the mean that dwarfs the spread goes.
func (c *criticFit) observeRewards(f *Frame) {
	rewards := f.Reward[:f.Steps]
	if c.Steps == 0 {
		var m Moments
		for _, r := range rewards {
			m.Add(r - rewards[0])
		}
		// A constant positive reward is an offset too, unless it can be lost by terminating.
		offset := rewards[0] > 0 && !slices.Contains(f.Next[:f.Steps], Terminal)
		if mean, spread := rewards[0]+m.Mean(), 3*math.Sqrt(m.Variance()); spread > 0 || offset {
			c.baseline = math.Copysign(max(math.Abs(mean)-spread, 0), mean)
		}
		// Where episodes terminate, V sums fewer rewards than 1/(1 − γ).
		survival := 0.0
		for _, next := range f.Next[:f.Steps] {
			if next != Terminal {
				survival += 1 / float64(f.Steps)
			}
		}
		c.baseline *= (1 - c.Gamma) / (1 - c.Gamma*survival)
	}
	for _, r := range rewards {
		if math.Abs(r) > c.maxReward {
			c.maxReward = math.Abs(r)
		}
	}
	if c.Critic.Radius = c.Radius; c.Radius == 0 {
		c.Critic.Radius = 20 * c.maxReward / (1 - c.Gamma)
	}
}

// setStep sets β to half the stability limit 2(2 − η₁)/(η₁L), with a term for
// minibatch noise. L comes from power iteration on a sample of the frame.
func (c *criticFit) setStep(f *Frame, order []int32) {
	if c.Critic.Beta = c.Beta; c.Beta != 0 {
		return
	}
	rows, iterations := order[:min(len(order), 128)], 1
	if c.curvature == 0 {
		copy(c.direction, f.Features.Row(0))
		iterations = 5
	}
	var eigenvalue float64
	for range iterations {
		kernel.RowDots(c.errors, f.Features, rows, c.direction)
		kernel.RowSum(c.direction, f.Features, rows, c.errors)
		length := c.Critic.Norm(c.direction)
		kernel.Scale(c.direction, float32(1/length))
		eigenvalue = length / float64(len(rows))
	}
	c.curvature = max(eigenvalue, 0.9*c.curvature+0.1*eigenvalue)
	eta, batch := c.Critic.Eta, min(c.CriticMinibatch, f.Steps)
	c.Critic.Beta = 1 / (c.curvature*eta/(2-eta) + 1/float64(batch))
}

// learnScales takes one step on the features' log scales, down the squared
// residual with w and the targets held fixed. Fields that tell nothing about
// the return fade, and would otherwise drown the others.
func (c *criticFit) learnScales(order []int32, residual []float32) {
	const lowest, highest = -5, 2
	m := momentsOf(residual)
	c.Stats.Residual.Merge(m)
	// Dividing by the variance makes the step the same whatever the rewards' units.
	rows, mean, variance := order[:(len(order)+1)/2], m.Mean(), m.Variance()
	if variance <= 1e-10*mean*mean {
		return
	}
	factor := 1 / (variance * float64(len(rows)))
	for _, row := range rows {
		c.errors[row] = float32((float64(residual[row]) - mean) * factor)
	}
	c.features.measure(c.Critic.W, rows, c.errors)
	s := c.features.logScale
	kernel.Adam(s, c.features.gradient, c.scales.m, c.scales.v, c.scales.next(c.ScaleStep, 1))
	// New data always favours smoother features than w was fitted with, so all the
	// scales would sink together, and leave the critic blind. The largest is held up.
	s = s[:c.features.shape.Fields()]
	lift := max(-slices.Max(s), 0)
	for i := range s {
		s[i] = min(max(s[i]+lift, lowest), highest)
	}
}

// pieces is how many pieces of about that size make up n. Equal pieces avoid a
// tiny last minibatch, whose gradient would be all noise.
func pieces(n, size int) int { return max(1, (n+size/2)/size) }

// piece is number i of that many nearly equal pieces.
func piece[T any](all []T, i, pieces int) []T { return all[i*len(all)/pieces : (i+1)*len(all)/pieces] }
