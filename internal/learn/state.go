package learn

import (
	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

// Move writes all that the Learner has learned to f, or reads it. Nothing is
// stored with its padding, so the format does not depend on the kernels.
func (l *Learner) Move(f *tensorfile.File) {
	tensorfile.Numbers(f, "learner.steps", &l.Steps)
	f.Fail(f.Binaries("learner.rng", &l.rng.PCG))
	s := &l.Stats
	tensorfile.Numbers(f, "learner.stats", &s.Scored, &s.Entropy, &s.KL, &s.Clipped, &s.AtBound)
	s.Targets.Move(f, "learner.targets")
	s.Residual.Move(f, "learner.residual")

	tensorfile.Array(f, "normaliser.mean", l.Normaliser.Mean)
	tensorfile.Array(f, "normaliser.scale", l.Normaliser.Scale)
	tensorfile.Array(f, "normaliser.deviations", l.statistics.deviations)
	tensorfile.Numbers(f, "normaliser.count", &l.statistics.count)

	l.moveParams(f, "actor.params", l.Actor.Params)
	tensorfile.Array(f, "critic.w", l.Critic.W[:l.Features])
	tensorfile.Array(f, "critic.momentum", l.Critic.Momentum[:l.Features])
	tensorfile.Numbers(f, "critic.projections", &l.Critic.Projections)

	fields := l.features.shape.Fields()
	moveMatrix(f, "features.w", l.features.w, l.features.shape.Width(), l.Features)
	tensorfile.Array(f, "features.phase", l.features.phase[:l.Features])
	tensorfile.Array(f, "features.log_scale", l.features.logScale[:fields])
	tensorfile.Array(f, "features.influence", l.features.influence)

	if c, a := l.criticFit, l.actorFit; !l.Paper {
		tensorfile.Numbers(f, "recipe.numbers", &c.baseline, &c.maxReward, &c.curvature, &a.variance, &a.varianceWeight)
		tensorfile.Array(f, "critic.direction", c.direction[:l.Features])
		tensorfile.Array(f, "features.adam.m", c.scales.m[:fields])
		tensorfile.Array(f, "features.adam.v", c.scales.v[:fields])
		tensorfile.Numbers(f, "features.adam.steps", &c.scales.steps)
		l.moveParams(f, "actor.adam.m", a.optimiser.m)
		l.moveParams(f, "actor.adam.v", a.optimiser.v)
		tensorfile.Numbers(f, "actor.adam.steps", &a.optimiser.steps)
	}
	if f.Reading() {
		l.Actor.Refresh()
		l.features.refresh()
	}
}

// moveParams moves a vector that is laid out as the actor's parameters.
func (l *Learner) moveParams(f *tensorfile.File, name string, padded []float32) {
	packed := l.Actor.Pack(padded)
	if tensorfile.Array(f, name, packed); f.Reading() {
		l.Actor.Unpack(padded, packed)
	}
}

func moveMatrix(f *tensorfile.File, name string, m kernel.Matrix, rows, columns int) {
	packed := make([]float32, 0, rows*columns)
	for i := range rows {
		packed = append(packed, m.Row(i)[:columns]...)
	}
	tensorfile.Array(f, name, packed, rows, columns)
	for i := 0; i < rows && f.Reading(); i++ {
		copy(m.Row(i), packed[i*columns:(i+1)*columns])
	}
}

// Move writes the sums to f, or reads them.
func (m *Moments) Move(f *tensorfile.File, name string) {
	tensorfile.Numbers(f, name, &m.Count, &m.Sum, &m.Squares)
}
