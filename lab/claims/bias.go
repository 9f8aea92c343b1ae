package claims

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

type featureBias struct {
	frames           int64
	best, worst      float64     // average rewards
	oneHot, constant [][]float64 // the average reward along each run
	biases           []float64   // lab.TD.FeatureBias of random MDPs
}

// trap is an MDP whose action 0 pays 0.3 more now, while action 1 leads to the
// state that pays 0.7 more. With sign −1 its best policy is the true one's worst.
func trap(sign float64, features [][]float64) (*lab.MDP, error) {
	moves := func() [][]float64 { return [][]float64{{0.9, 0.1}, {0.1, 0.9}} }
	return lab.New(lab.Definition{
		Gamma: 0.9, Transitions: [][][]float64{moves(), moves()}, Rewards: [][]float64{{0.3 * sign, 0}, {sign, 0.7 * sign}}, Features: features,
	})
}

func trapExtreme(sign float64) (float64, error) {
	m, err := trap(sign, nil)
	if err != nil {
		return 0, err
	}
	best, err := m.Optimal()
	return sign * float64(best.JMu), err
}

func (s *study) measureFeatureBias() (err error) {
	b := &s.featureBias
	b.frames = size[int64](s, 10_000, 1000)
	if b.best, err = trapExtreme(1); err != nil {
		return err
	}
	if b.worst, err = trapExtreme(-1); err != nil {
		return err
	}
	if b.oneHot, err = s.trapRuns(nil); err != nil {
		return err
	}
	if b.constant, err = s.trapRuns([][]float64{{1}, {1}}); err != nil {
		return err
	}
	b.biases, err = each(s, size(s, 200, 4), func(i int) (float64, error) {
		_, uniform, err := uniformOn(randomMDP(s.rng("bias", i), true))
		if err != nil {
			return 0, err
		}
		td, err := uniform.TD(5)
		if err != nil {
			return 0, err
		}
		return td.FeatureBias(), nil
	})
	return err
}

func (s *study) trapRuns(features [][]float64) ([][]float64, error) {
	m, err := trap(1, features)
	if err != nil {
		return nil, err
	}
	settings := lab.Settings{Horizon: 5, Eta: 0.5, Alpha: 10, Beta: 5, Radius: m.Radius(), Schedule: lab.Corollary, Frames: s.featureBias.frames}
	return each(s, size(s, 24, 2), func(i int) (rewards []float64, err error) {
		run, err := m.NewRun(settings, s.rng("trap", i))
		if err != nil {
			return nil, err
		}
		err = s.follow(run, settings.Frames, func() error {
			at, err := m.Measure(run)
			rewards = append(rewards, at.JMu)
			return err
		})
		return rewards, err
	})
}

func (b featureBias) finding() Finding {
	final := stat.Mean(collect(b.constant, func(run []float64) float64 { return run[len(run)-1] }), nil)
	finalOneHot := stat.Mean(collect(b.oneHot, func(run []float64) float64 { return run[len(run)-1] }), nil)
	biases := slices.Sorted(slices.Values(b.biases))
	percentile := func(p float64) float64 { return 100 * stat.Quantile(p, stat.Empirical, biases, nil) }
	f := newFinding("Unbiased critic", "The linear critic is taken as exact once R_w is large enough, so no bound has a term for its features.",
		check(percentile(0.5) < 5, "With random features the actor's mean step is within 5% of the gradient",
			"it is off by a median of %.0f%% (%.0f%% to %.0f%% in eight MDPs of ten)", percentile(0.5), percentile(0.1), percentile(0.9)),
		check(final > b.constant[0][0], "With one constant feature the policy still improves",
			"the average reward goes from %.2f to %.3f, where the worst policy has %.2f; one-hot features reach %.3f, and the best has %.2f",
			b.constant[0][0], final, b.worst, finalOneHot, b.best))
	f.explain("The bias is ‖E[H]/(1 − γ^T) − G‖/‖G‖ at w*, with T = 5 and the uniform policy, on %d %s that have at most half as many features as states. "+
		"The runs are on an MDP of two states, in which one action pays more now and the other leads to the better state. "+
		"A constant feature cannot tell the states apart, so the actor sees only the first.", len(b.biases), randomMDPs)
	frames := checkpointFrames(b.frames)
	level := func(name string, y float64) chart.Series {
		return chart.Series{Name: name, X: frames, Y: slices.Repeat([]float64{y}, len(frames)), Dashed: true}
	}
	f.plot("biased", "Where biased features lead", "Bands span the runs.", chart.Lines{
		X: chart.Axis{Label: "frames"}, Y: chart.Axis{Label: "average reward"}, Series: []chart.Series{
			spreadSeries("one-hot features", frames, b.oneHot), spreadSeries("one constant feature", frames, b.constant), level("best policy", b.best), level("worst policy", b.worst),
		}})
	return f
}
