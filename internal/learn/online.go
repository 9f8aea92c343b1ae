package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
)

// This file holds what learning without end needs, in a world that changes.

// Forget is called before each frame, to keep old lessons from setting hard. The
// normaliser's present mean and scale count for at most memory steps. And the
// features' log scales are drawn back toward 0, so that a field which has faded
// is seen again if it comes to matter.
func (l *Learner) Forget(memory float64) {
	const kept = 0.98
	kernel.Scale(l.features.logScale, kept)
	kernel.Exp(l.features.scale, l.features.logScale)
	s := &l.statistics
	s.count = min(s.count, memory)
	for j, scale := range l.Normaliser.Scale {
		if s.deviations[j] = 0; scale != 0 {
			s.deviations[j] = s.count / (scale * scale)
		}
	}
}

// Tame pulls in a frame's wild values, which would take for ever to forget. If
// such values go on coming, the limits catch up within a few frames.
func (l *Learner) Tame(f *Frame) {
	const growth = 100 // over the largest reward so far
	if l.Normaliser.tame(f); l.Paper || l.criticFit.maxReward == 0 {
		return
	}
	limit := growth * l.criticFit.maxReward
	for i, reward := range f.Reward[:f.Steps] {
		f.Reward[i] = min(max(reward, -limit), limit)
	}
}

// tame clips observations far beyond Clip, so the network sees no difference.
func (n *Normaliser) tame(f *Frame) {
	const deviations, largest = 6 * Clip, 1e100 // whose squares can be summed
	for j, at := range n.DenseAt {
		reach := deviations / n.Scale[j]
		low, high := max(n.Mean[j]-reach, -largest), min(n.Mean[j]+reach, largest)
		for i := range f.Steps {
			if o := &f.ObsRow(i)[at]; *o < low || *o > high {
				*o = min(max(*o, low), high)
			}
		}
	}
}

// KeepSigma raises any standard deviation that is below least.
func (a *Actor) KeepSigma(least float64) {
	for i, logSigma := range a.LogSigma() {
		a.LogSigma()[i] = max(logSigma, float32(math.Log(least)))
	}
}
