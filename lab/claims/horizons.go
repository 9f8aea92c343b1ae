package claims

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/stats"
	"github.com/hba2c/hba2c/lab"
)

var frameLengths = []int{1, 2, 4, 8, 16, 32}

// sweepUpdates is how many updates the critic gets at each T.
const sweepUpdates = 400

// A sweep is one MDP at each of the frameLengths.
type sweep struct {
	slack  []float64 // the least eigenvalue of the TD matrix's symmetric part, over σ
	stable []float64 // stableStep
	errors []float64 // leastError
}

type horizons []sweep

func (s *study) measureHorizons() (err error) {
	s.horizons, err = each(s, size(s, 24, 2), func(i int) (w sweep, err error) {
		rng := s.rng("horizons", i)
		m, uniform, err := uniformOn(randomMDP(rng, false))
		if err != nil {
			return w, err
		}
		for _, horizon := range frameLengths {
			td, err := uniform.TD(horizon)
			if err != nil {
				return w, err
			}
			left, err := leastError(m, td, rng)
			if err != nil {
				return w, err
			}
			least, _ := lab.SymmetricRange(td.Matrix)
			w.slack, w.stable, w.errors = append(w.slack, least/td.Sigma()), append(w.stable, stableStep(td)), append(w.errors, left)
		}
		return w, nil
	})
	return err
}

// stableStep is the largest β for which the mean critic is stable without momentum.
func stableStep(td *lab.TD) float64 {
	return slices.Min(collect(lab.Eigenvalues(td.Matrix), func(z complex128) float64 { return 2 * real(z) / math.Pow(cmplx.Abs(z), 2) }))
}

// leastError is ‖w − w*‖² after sweepUpdates, summed over some runs, at the best β.
func leastError(m *lab.MDP, td *lab.TD, rng *rand.Rand) (float64, error) {
	least := math.Inf(1)
	for beta := 1.0; beta > 0.01; beta /= 2 {
		sum := 0.0
		for range 10 {
			run, err := m.NewRun(lab.Settings{Horizon: td.Horizon, Eta: 1, Beta: beta, Radius: m.Radius()}, rng)
			if err != nil {
				return 0, err
			}
			for range sweepUpdates {
				run.Step()
			}
			sum += math.Pow(floats.Distance(run.Critic(), td.WStar, 2), 2)
		}
		least = min(least, sum)
	}
	return least, nil
}

// relative is the interquartile mean over the MDPs of a value at each T, against T = 1.
func (h horizons) relative(value func(sweep) []float64) []float64 {
	ratios := make([]float64, len(frameLengths))
	for i := range ratios {
		ratios[i] = math.Exp(stats.IQM(collect(h, func(w sweep) float64 { return math.Log(value(w)[i] / value(w)[0]) })))
	}
	return ratios
}

func (h horizons) remark2() Finding {
	slack := slices.Min(collect(h, func(w sweep) float64 { return slices.Min(w.slack) }))
	stable, errors := h.relative(func(w sweep) []float64 { return w.stable }), h.relative(func(w sweep) []float64 { return w.errors })
	largest, best := 1+floats.MaxIdx(stable[1:]), 1+floats.MinIdx(errors[1:])
	f := newFinding("Remark 2", "A longer frame raises σ, which allows a larger β, so that the critic needs fewer updates.",
		check(slack >= 1-1e-9, "(9) holds with σ = (1 − γ^T)λ, which rises with T", "the true constant is at least %.4f σ", slack),
		check(stable[largest] > 1.2, "A longer frame allows a β that is a fifth larger", "the largest stable β is at best %.2f times that of T = 1", stable[largest]),
		check(errors[best] < 0.8, "After as many updates, a longer frame leaves a fifth less error",
			"%.2f times that of T = 1 with T = %d, and at best %.2f times, with T = %d", errors[1], frameLengths[1], errors[best], frameLengths[best]))
	f.explain("The critic evaluates the uniform policy from one trajectory, on %d %s, with one-hot features and no momentum. "+
		"It gets %d updates, and so T times as many samples, at the best β for each T. Ratios are interquartile means over the MDPs.",
		len(h), randomMDPs, sweepUpdates)
	lengths := toFloats(frameLengths)
	f.plot("horizon", "What a longer frame buys the critic", "", chart.Lines{
		X: chart.Axis{Label: "T", Log: true}, Y: chart.Axis{Label: "against T = 1", Include: []float64{0}}, Series: []chart.Series{
			{Name: "error after as many updates", X: lengths, Y: errors, Points: true},
			{Name: "largest stable β", X: lengths, Y: stable, Points: true},
		}})
	return f
}
