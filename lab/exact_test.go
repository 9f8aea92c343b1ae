package lab

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// eachPolicy visits random policies of small random MDPs, half of them with features.
func eachPolicy(visit func(m *MDP, logits [][]float64, p *Policy)) {
	for seed := range uint64(60) {
		rng := seeded(seed)
		states := 3 + rng.IntN(6)
		m := must(Garnet(rng, states, 2+rng.IntN(2), 2+rng.IntN(states-1), 0.5+0.45*rng.Float64()))
		if seed%2 == 0 {
			m = must(m.WithRandomFeatures(rng, 1+rng.IntN(states), 10))
		}
		logits := normalTable(rng, states, m.Actions, 1)
		visit(m, logits, must(m.Evaluate(logits)))
	}
}

func TestJacobianMatchesFiniteDifferences(t *testing.T) {
	const step = 1e-5
	horizon := 0
	eachPolicy(func(m *MDP, logits [][]float64, p *Policy) {
		horizon = 1 + (horizon+5)%13
		jacobian := must(must(p.TD(horizon)).Jacobian())
		entries, numeric := jacobian.Entries(), mat.NewDense(m.FeatureSize(), m.States*m.Actions, nil)
		for s, row := range logits {
			for a, logit := range row {
				at := func(x float64) []float64 { row[a] = x; return must(must(m.Evaluate(logits)).WStar(horizon)) }
				up, down := at(logit+step), at(logit-step)
				row[a] = logit
				for i := range up {
					want := (up[i] - down[i]) / (2 * step)
					if numeric.Set(i, s*m.Actions+a, want); math.Abs(entries[i][s][a]-want) > 1e-6*max(1, math.Abs(want)) {
						t.Fatalf("entry %d,%d,%d = %v, want %v", i, s, a, entries[i][s][a], want)
					}
				}
			}
		}
		var svd mat.SVD
		svd.Factorize(numeric, mat.SVDNone)
		if got, want := jacobian.Norm(), svd.Values(nil)[0]; math.Abs(got-want) > 1e-6*want {
			t.Errorf("norm = %v, want %v", got, want)
		}
	})
}

func TestWStarZeroesTheMeanSemiGradient(t *testing.T) {
	eachPolicy(func(_ *MDP, _ [][]float64, p *Policy) {
		for _, horizon := range []int{1, 2, 7, 100} {
			td := must(p.TD(horizon))
			if g := p.MeanSemiGradient(p.Mu, td.WStar, horizon); floats.Norm(g, 2) > 1e-10 || floats.Distance(times(td.Matrix, td.WStar), td.Vector, 2) > 1e-10 {
				t.Errorf("T = %d: E[g(w*)] = %v", horizon, g)
			}
		}
	})
}

func TestMixingConstantsAreTight(t *testing.T) {
	eachPolicy(func(_ *MDP, _ [][]float64, p *Policy) {
		mixing, power, tightest := p.Mixing(), identityMinus(0, p.P), 0.0
		for step := 0.0; step < 200; step++ {
			for _, row := range rowsOf(power) {
				if distance := floats.Distance(row, p.Mu, 1); distance > 1e-9 {
					tightest = max(tightest, distance/float64(mixing.C0)/math.Pow(float64(mixing.Rho), step))
				}
			}
			power = product(power, p.P)
		}
		if tightest > 1+1e-5 || tightest < 0.5 || mixing.Sampled {
			t.Errorf("%+v: the distance reaches %v of (17)", mixing, tightest)
		}
	})
}

func TestMixingByHand(t *testing.T) {
	p := must(must(Parse([]byte(`{"gamma": 0.5, "transitions": [[[0.9,0.1]], [[0.3,0.7]]], "rewards": [[1], [0]]}`))).Evaluate(nil))
	x := p.Mixing()
	if math.Abs(float64(x.Rho)-0.6) > 1e-12 || math.Abs(float64(x.C0)-1.5) > 1e-3 || math.Abs(must(p.Sensitivity())-2.5) > 1e-12 {
		t.Errorf("got %+v and c₂ = %v", x, must(p.Sensitivity()))
	}
	// 1.5·0.6^T ≤ 0.01 from T = 10, 0.25^T from 4, and 0.81^T from 22.
	if got := []float64{x.LeastHorizon(0.5, 0.01), x.LeastHorizon(0.9, 0.01), x.LeastHorizon(0.9, 5)}; !slices.Equal(got, []float64{10, 22, 1}) {
		t.Errorf("least T = %v", got)
	}
}

func TestSensitivityBoundsTheChangeOfMu(t *testing.T) {
	eachPolicy(func(m *MDP, _ [][]float64, p *Policy) {
		other := must(m.Evaluate(nil))
		var change mat.Dense
		change.Sub(p.P, other.P)
		if got, bound := floats.Distance(p.Mu, other.Mu, 1), must(p.Sensitivity())*mat.Norm(&change, math.Inf(1)); got > bound {
			t.Errorf("μ moved by %v, and (90) allows %v", got, bound)
		}
	})
}

func TestOptimalSolvesTheBellmanEquation(t *testing.T) {
	check := func(m *MDP, _ [][]float64, _ *Policy) {
		best := must(m.Optimal())
		if miss := floats.Distance(rowMaxima(m.actionValues(best.V)), best.V, math.Inf(1)); miss > 1e-10 {
			t.Errorf("the residual is %v", miss)
		}
	}
	eachPolicy(check)
	check(must(Chain(200, 0.1, 0.999)), nil, nil)
	check(must(Ring(30, 0.5, 0.99)), nil, nil)
}

func TestRandomFeaturesHaveTheirConditionNumber(t *testing.T) {
	for _, want := range []float64{1, 30, 1e6} {
		m := must(must(Garnet(seeded(1), 20, 2, 3, 0.9)).WithRandomFeatures(seeded(2), 5, want))
		least, greatest := SymmetricRange(m.expectation(must(m.Evaluate(nil)).Mu, m.phi))
		if got := greatest / least; math.Abs(got/want-1) > 1e-6 {
			t.Errorf("condition number %v, want %v", got, want)
		}
	}
}

func TestGeneratorsRefuseBadSizes(t *testing.T) {
	second := func(_ *MDP, err error) error { return err }
	for i, err := range []error{
		second(Garnet(seeded(1), 3, 2, 4, 0.9)), second(Garnet(seeded(1), 2000, 1000, 1, 0.9)), second(Chain(0, 0.1, 0.9)),
		second(Chain(4, 2, 0.9)), second(Ring(1e9, 0.1, 0.9)), second(must(Ring(3, 0.1, 0.9)).WithRandomFeatures(seeded(1), 4, 10)),
	} {
		if err == nil {
			t.Errorf("case %d was accepted", i)
		}
	}
}
