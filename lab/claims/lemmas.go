package claims

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

// An inequality is one that an audit watches.
type inequality string

const (
	semiGradient       inequality = "(18a) ‖g‖"
	meanSemiGradient   inequality = "(18a) ‖E g‖"
	policyGradient     inequality = "(18b) ‖H‖"
	meanPolicyGradient inequality = "(18b) ‖∇J‖"
	momentumLength     inequality = "(19) ‖n‖"
	criticDrift        inequality = "(20) critic's drift"
	actorDrift         inequality = "(21) actor's drift"
	biasDrift          inequality = "(22) drift of the bias ζ"
	meanBias           inequality = "(23) mean of the bias ζ"
	lipschitzInW       inequality = "(26) change of H with w"
)

var (
	lemma1Bounds = []inequality{semiGradient, meanSemiGradient, policyGradient, meanPolicyGradient, momentumLength, criticDrift, actorDrift}
	inequalities = append(slices.Clip(lemma1Bounds), biasDrift, meanBias, lipschitzInW)
)

// An audit is the largest share of its bound that each left side has reached.
type audit struct {
	worst map[inequality]float64
	mdps  int
}

const auditFrames = 100

func (a audit) record(i inequality, left, bound float64) { a.worst[i] = max(a.worst[i], left/bound) }

func (s *study) measureLemmas() error {
	audits, err := each(s, size(s, 400, 8), func(i int) (audit, error) { return auditRandomRun(s.rng("lemmas", i)) })
	s.audit = audit{map[inequality]float64{}, len(audits)}
	for _, a := range audits {
		for i, share := range a.worst {
			s.audit.record(i, share, 1)
		}
	}
	return err
}

// An auditor follows one run.
type auditor struct {
	audit
	lab.Settings
	m   *lab.MDP
	run *lab.Run
	rng *rand.Rand
}

// auditRandomRun draws an MDP and settings. Small radii keep the projection busy.
func auditRandomRun(rng *rand.Rand) (audit, error) {
	m, err := randomMDP(rng, rng.IntN(2) == 0)
	if err != nil {
		return audit{}, err
	}
	a := auditor{audit: audit{map[inequality]float64{}, 1}, m: m, rng: rng, Settings: lab.Settings{
		Horizon: 1 + rng.IntN(12), Eta: min(logUniform(rng, 0.02, 2), 1), Radius: m.Radius() * logUniform(rng, 0.003, 1),
		Alpha: logUniform(rng, 0.001, 0.3), Beta: logUniform(rng, 0.01, 2),
	}}
	if a.run, err = m.NewRun(a.Settings, rng); err != nil {
		return audit{}, err
	}
	earlier := a.run.Critic()
	for k := 0; k < auditFrames && err == nil; k++ {
		earlier, err = a.frame(earlier)
	}
	if err == nil {
		err = a.meanBias()
	}
	return a.audit, err
}

// frame takes w_{k−1}, does frame k, and returns w_k.
func (a *auditor) frame(earlier []float64) ([]float64, error) {
	r, b := a.run, a.m.Bounds(a.Horizon, a.Radius)
	v, w := r.Actor(), r.Critic()
	p, err := a.m.Evaluate(v)
	if err != nil {
		return nil, err
	}
	r.Step()
	a.record(semiGradient, floats.Norm(r.SemiGradient(), 2), b.Rg)
	a.record(meanSemiGradient, floats.Norm(p.MeanSemiGradient(p.Mu, w, a.Horizon), 2), b.Rg)
	a.record(policyGradient, lab.TableNorm(r.PolicyGradient()), b.Rh)
	if td, err := p.TD(a.Horizon); err == nil && floats.Norm(td.WStar, 2) <= a.Radius { // which the lemma takes for granted
		a.record(meanPolicyGradient, lab.TableNorm(td.ExpectedH())/(1-math.Pow(a.m.Gamma, float64(a.Horizon))), b.Rh)
	}
	a.record(momentumLength, floats.Norm(r.Momentum(), 2), b.Rg)
	a.record(criticDrift, floats.Distance(r.Critic(), w, 2), b.Rg*a.Beta)
	a.record(actorDrift, lab.TableDistance(r.Actor(), v), b.Rh*a.Alpha)

	bias := func(w []float64) []float64 { // (7)
		r.Probe(w)
		g := r.SemiGradient()
		return floats.SubTo(g, g, p.MeanSemiGradient(p.Mu, w, a.Horizon))
	}
	a.record(biasDrift, floats.Distance(bias(earlier), bias(w), 2), 8*b.Rg*a.Beta)

	other := collect(w, func(x float64) float64 { return x + a.Radius*a.rng.NormFloat64() })
	r.Probe(w)
	h := r.PolicyGradient()
	r.Probe(other)
	a.record(lipschitzInW, lab.TableDistance(h, r.PolicyGradient()), (1+a.m.Gamma)*lab.RPi*floats.Distance(w, other, 2))
	return w, nil
}

// meanBias works (23) out exactly for the next frame, from every state that the
// frame before it could start in, and with the least T that the lemma allows.
func (a *auditor) meanBias() error {
	v, w := a.run.Actor(), a.run.Critic()
	a.run.Step()
	before, err := a.m.Evaluate(v)
	if err != nil {
		return err
	}
	after, err := a.m.Evaluate(a.run.Actor())
	if err != nil {
		return err
	}
	c2, err := before.Sensitivity()
	if err != nil {
		return err
	}
	horizon := int(min(before.Mixing().LeastHorizon(0, a.Beta), lab.MaxHorizon)) // γ = 0 leaves the condition on mixing
	b := a.m.Bounds(horizon, a.Radius)
	var reached mat.Dense
	reached.Pow(before.P, horizon)
	stationary := after.MeanSemiGradient(after.Mu, w, horizon)
	for s := range a.m.States {
		bias := floats.Distance(after.MeanSemiGradient(reached.RawRowView(s), w, horizon), stationary, 2)
		a.record(meanBias, bias, b.Rg*(b.BiasSlope(c2)*lab.TableDistance(a.run.Actor(), v)+a.Beta))
	}
	return nil
}

// holds allows for the update's float32. An inequality that was never met fails.
func (a audit) holds(i inequality) bool { return a.worst[i] > 0 && a.worst[i] <= 1+1e-4 }

func (a audit) finding(claim, statement string, bounds ...inequality) Finding {
	return newFinding(claim, statement, collect(bounds, func(i inequality) Check {
		return check(a.holds(i), string(i)+" stays within its bound", "at most %.3g%% of it", 100*a.worst[i])
	})...)
}

func (a audit) lemma1() Finding {
	f := a.finding("Lemma 1", "The two gradients, the momentum and each frame's drift are bounded by R_g and R_h.", lemma1Bounds...)
	f.explain("Every one of %d frames is checked on each of %d %s, half of them with random features. "+
		"T, η₁, α, β and R_w are random too.", auditFrames, a.mdps, randomMDPs)
	f.plot("lemmas", "How close the bounds of Lemmas 1, 2 and 4 come", "Beyond the dashed line a bound is broken.", chart.Intervals{
		X: chart.Axis{Label: "largest left side ÷ bound"}, Bars: true, Marks: []float64{1},
		Rows: collect(inequalities, func(i inequality) chart.Interval {
			return chart.Interval{Name: string(i), Value: a.worst[i]}
		}),
	})
	return f
}

func (a audit) lemma2() Finding {
	f := a.finding("Lemma 2", "The bias of the semi-gradient is of the order of the step sizes, once T is long enough to mix.", biasDrift, meanBias)
	f.explain("(22) is checked on every frame of the runs of Lemma 1. (23) is computed exactly at the end of each, " +
		"from every state, with the least T that the lemma allows and with v_k held fixed, as its proof does.")
	return f
}

func (a audit) lemma4() Finding {
	f := a.finding("Lemma 4", "The actor's step is Lipschitz in the critic, with constant (1 + γ)R_π.", lipschitzInW)
	f.explain("On every frame of the runs of Lemma 1, H is found at w_k and at a random other critic.")
	return f
}
