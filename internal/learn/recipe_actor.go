package learn

import (
	"math"
	"slices"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/pool"
)

// A minibatch's gradient is summed from parts, and the parameters are updated
// in slices. Their numbers depend on sizes alone, never on the threads, so every
// sum rounds the same way however the work is shared.
const (
	maxParts    = 8
	sliceParams = 8192
)

// An actorFit is the recipe's update of the actor: several passes of Adam over
// minibatches of a frame, on the clipped-ratio objective.
type actorFit struct {
	*Learner

	optimiser adam
	// A moving mean of the advantages' variance, and the weight that it has so far.
	variance, varianceWeight float64

	advantage []float32
	work      []*Workspace // for each share
	parts     []gradientPart
	slices    []paramSlice

	// The minibatch in hand.
	rows      []int32
	partsUsed int
	step      kernel.AdamStep

	gradientJob, sumJob, stepJob, refreshJob pool.Job
}

type gradientPart struct {
	grad  []float32
	stats Stats
	_     [64]byte // written from different threads
}

type paramSlice struct {
	from, to    int
	squaredNorm float64
	scratch     [1]float32
	_           [64]byte
}

func newActorFit(l *Learner) *actorFit {
	size := len(l.Actor.Params)
	a := &actorFit{Learner: l, optimiser: newAdam(size, 0.9, 0.999), advantage: make([]float32, l.FrameSteps)}
	a.parts = make([]gradientPart, partsFor(l.FrameSteps))
	for i := range a.parts {
		a.parts[i].grad = make([]float32, size)
	}
	for range min(l.threads.Threads(), len(a.parts)) {
		a.work = append(a.work, NewWorkspace(l.Actor, blockRows))
	}
	blocks, count := size/kernel.Block, pieces(size, sliceParams)
	for i := range count {
		a.slices = append(a.slices, paramSlice{from: i * blocks / count * kernel.Block, to: (i + 1) * blocks / count * kernel.Block})
	}
	a.gradientJob, a.sumJob, a.stepJob = a.partGradient, a.sumSlice, a.stepSlice
	a.refreshJob = func(part, _ int) { l.Actor.RefreshPart(part, len(a.slices)) }
	return a
}

// partsFor is even where it can be, to suit two threads.
func partsFor(rows int) int { return max(1, min(rows/blockRows&^1, maxParts)) }

// update moves the actor, given V of every row of the frame.
func (a *actorFit) update(f *Frame, values []float32, baseline float64) {
	f.advantages(a.advantage, values, a.Gamma, a.ActorLambda, baseline)
	a.standardise(a.advantage[:f.Steps])
	a.fadeInputs()
	for range a.ActorPasses {
		order, batches := a.shuffled(), pieces(f.Steps, a.ActorMinibatch)
		for batch := range batches {
			a.descend(piece(order, batch, batches))
		}
	}
}

// fadeInputs decays the actor's weights on the quantities that the critic has
// found to matter least, which would otherwise gather noise. The decay follows
// the step size, so a weight that the gradient keeps asking for holds its own.
func (a *actorFit) fadeInputs() {
	const decay, fullGap = 10, 3 // for a unit of step, and in log scale
	logScale := a.features.logScale[:a.Actor.Input.Fields()]
	top := slices.Max(logScale)
	for i, s := range logScale[:a.Actor.Input.Dense] {
		kernel.Scale(a.Actor.InputWeights(i), 1-min(decay*float32(a.Alpha), 0.1)*min((top-s)/fullGap, 1))
	}
}

// standardise centres the advantages. It divides by the larger of their spread
// and its recent level, so that a frame with nothing to learn is not blown up.
func (a *actorFit) standardise(advantage []float32) {
	m := momentsOf(advantage)
	a.variance += 0.2 * (m.Variance() - a.variance)
	a.varianceWeight += 0.2 * (1 - a.varianceWeight)
	mean, scale := m.Mean(), 0.0
	if spread := math.Sqrt(max(m.Variance(), a.variance/a.varianceWeight)); spread != 0 {
		scale = 1 / spread
	}
	for i, x := range advantage {
		advantage[i] = float32((float64(x) - mean) * scale)
	}
}

// descend takes one step of Adam on a minibatch.
func (a *actorFit) descend(rows []int32) {
	const lowestLogSigma, highestLogSigma = -5, 1
	a.rows, a.partsUsed = rows, partsFor(len(rows))
	a.threads.Run(a.partsUsed, a.gradientJob)
	a.threads.Run(len(a.slices), a.sumJob)
	var squares float64
	for i := range a.slices {
		squares += a.slices[i].squaredNorm
	}
	// The parts are sums, so dividing by the rows gives the mean.
	a.step = a.optimiser.next(a.Alpha, min(1/float64(len(rows)), a.MaxGradNorm/math.Sqrt(squares)))
	a.threads.Run(len(a.slices), a.stepJob)
	a.threads.Run(len(a.slices), a.refreshJob)
	for i, logSigma := range a.Actor.LogSigma() {
		a.Actor.LogSigma()[i] = min(max(logSigma, lowestLogSigma), highestLogSigma)
	}
	for i := range a.partsUsed {
		a.Stats.addActor(&a.parts[i].stats)
	}
}

func (a *actorFit) partGradient(index, share int) {
	part, w := &a.parts[index], a.work[share]
	part.stats = Stats{}
	rows := piece(a.rows, index, a.partsUsed)
	for from := 0; from < len(rows); from += blockRows {
		block := rows[from:min(from+blockRows, len(rows))]
		a.weigh(w.weights, w.score(a.Actor, a.frame, block), block, &part.stats)
		w.gradient(a.Actor, a.Bonus, part.grad, from > 0, &part.stats)
	}
}

// weigh sets each row's weight to ratio·advantage, or to 0 if the ratio has
// already moved as far as it may in the advantage's direction.
func (a *actorFit) weigh(weights, logProbs []float32, rows []int32, stats *Stats) {
	const highestLogRatio = 10 // keeps an action that was all but impossible from overflowing the gradient
	for i, row := range rows {
		if logProbs[i] -= a.frame.LogProb[row]; logProbs[i] > highestLogRatio {
			logProbs[i] = highestLogRatio
		}
	}
	kernel.Exp(weights[:kernel.Pad(len(rows))], logProbs[:kernel.Pad(len(rows))])
	var kl float32
	clip, clipped := float32(a.Clip), 0
	for i, row := range rows {
		ratio, advantage := weights[i], a.advantage[row]
		kl += ratio - 1 - logProbs[i]
		// Whether a row is clipped is a coin toss, so this is written to need no branch.
		kept := 1
		if (ratio-1)*advantage > clip*float32(math.Abs(float64(advantage))) {
			kept = 0
		}
		weights[i] = float32(kept) * ratio * advantage
		clipped += 1 - kept
	}
	stats.KL += float64(kl)
	stats.Clipped += float64(clipped)
}

func (a *actorFit) sumSlice(index, _ int) {
	s := &a.slices[index]
	sum := a.parts[0].grad[s.from:s.to]
	for i := 1; i < a.partsUsed; i++ {
		kernel.Axpy(sum, 1, a.parts[i].grad[s.from:])
	}
	s.squaredNorm = squaredNorm(sum, &s.scratch)
}

func (a *actorFit) stepSlice(index, _ int) {
	from, to := a.slices[index].from, a.slices[index].to
	kernel.Adam(a.Actor.Params[from:to], a.parts[0].grad[from:], a.optimiser.m[from:], a.optimiser.v[from:], a.step)
}
