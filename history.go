package hba2c

import (
	"math"
	"time"

	"github.com/hba2c/hba2c/internal/learn"
)

// history makes the rows of Metrics.
type history struct {
	trainTime time.Duration
	// As they were at the last row.
	rowSteps int64
	rowTime  time.Duration
}

// due spaces rows 2,048 steps or half a percent of the run apart.
func (h *history) due(steps int64) bool { return steps-h.rowSteps >= max(2048, h.rowSteps/200) }

// row describes the steps since the last row, and clears their sums.
func (h *history) row(l *learn.Learner, r *rollout, evaluated []episode) Metrics {
	s := l.Stats
	m := Metrics{
		Steps:         l.Steps,
		EpisodeReturn: r.returns.Mean(), EpisodeLength: r.lengths.Mean(),
		RewardMin: r.rewardMin, RewardMax: r.rewardMax, AtBound: math.NaN(),
		EvalLength: meanLength(evaluated),

		CriticError:       s.Residual.Squares / s.Residual.Count,
		ExplainedVariance: math.NaN(),
		EntropyLoss:       -s.Entropy / s.Scored, KL: s.KL / s.Scored, ClipFraction: s.Clipped / s.Scored,
		Sigma: l.Actor.MeanSigma(), ActorStep: l.Alpha, CriticStep: l.Critic.Beta,
		WeightNorm: l.Critic.Norm(l.Critic.W), MomentumNorm: l.Critic.Norm(l.Critic.Momentum), Projections: l.Critic.Projections,

		TrainSeconds:   h.trainTime.Seconds(),
		StepsPerSecond: float64(l.Steps-h.rowSteps) / max(h.trainTime-h.rowTime, 1).Seconds(),
	}
	m.EvalReturn, _ = meanAndStd(evaluated, nil)
	if variance := s.Targets.Variance(); variance > 0 {
		m.ExplainedVariance = 1 - s.Residual.Variance()/variance
	}
	if l.Actor.Head.Means() > 0 {
		m.AtBound = s.AtBound / s.Scored
	}
	if l.Paper { // which takes one step from the policy that acted, and clips nothing
		m.KL, m.ClipFraction = math.NaN(), math.NaN()
	}
	l.Stats, r.returns, r.lengths = learn.Stats{}, learn.Moments{}, learn.Moments{}
	h.rowSteps, h.rowTime = l.Steps, h.trainTime
	return m
}
