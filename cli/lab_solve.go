package cli

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/lab"
)

type labSolveCmd struct {
	mdpFlags
	Horizon count   `default:"5" help:"T, the steps in a frame."`
	Logits  string  `placeholder:"FILE.json" help:"The policy, as a matrix [state][action] (default: uniform)."`
	Beta    float64 `default:"0.01" help:"The critic's step β, to find the least T that Corollary 1 allows."`
	Frames  count   `default:"1e6" help:"The K to work out the bound for."`
}

func (c *labSolveCmd) Run(a *app) error {
	m, radius, err := c.load(map[string]float64{"horizon": float64(c.Horizon), "beta": c.Beta, "frames": float64(c.Frames)})
	if err != nil {
		return err
	}
	settings := lab.SolveSettings{Horizon: int(c.Horizon), Beta: c.Beta, Eta: c.Eta, Radius: radius, Frames: int64(c.Frames), Seed: int64(c.Seed)}
	if c.Logits != "" {
		if settings.Logits, err = m.LoadLogits(c.Logits); err != nil {
			return err
		}
	}
	s, err := lab.Solve(a.ctx, m, settings)
	if err != nil {
		return asFlagError(err)
	}
	a.warnOfRadius(floats.Norm(s.WStar, 2), s.Constants.Rw)
	var text sheet
	text.line("States %d, actions %d, features %d, γ = %g, T = %d, %s policy. --json gives every entry.\n", m.States, m.Actions, m.FeatureSize(), m.Gamma, s.Horizon, s.Name)
	describeValues(&text, s)
	describeAssumptions(&text, s)
	describeConstants(&text, s.Constants)
	return a.result(s, text.String())
}

// firstEntries keeps a long vector to one line.
func firstEntries[T any](verb string, x []T) string {
	const most = 8
	text := strings.Trim(fmt.Sprintf(verb, x[:min(len(x), most)]), "[]")
	if len(x) > most {
		text += " …"
	}
	return text
}

// figure writes a number that may not exist.
func figure(verb string, x lab.Number) string {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return "undefined"
	}
	return fmt.Sprintf(verb, x)
}

func describeValues(text *sheet, s *lab.Solution) {
	text.line("μ\t%s", firstEntries("%.4g", s.Mu))
	text.line("V\t%s", firstEntries("%.4g", s.V))
	text.line("w*\t%s", firstEntries("%.4g", s.WStar))
	text.line("J\t%.6g from the start, %.6g from μ", s.JStart, s.JMu)
	text.line("‖G‖, ‖E[H]‖\t%.4g, %.4g", lab.TableNorm(s.G), lab.TableNorm(s.ExpectedH))
	text.line("feature bias\t%s", figure("%.1f%% of ‖G‖", 100*s.FeatureBias))
	text.line("λ, σ\t%.4g, %.4g", s.Lambda, s.Sigma)
	text.line("‖∇w*‖\t%s", figure("%.4g", s.JacobianNorm))
	text.line("best policy\t%s", firstEntries("%d", s.Optimal.Policy))
	text.line("its J\t%.6g from the start, %s from μ\n", s.Optimal.JStart, figure("%.6g", s.Optimal.JMu))
}

func describeAssumptions(text *sheet, s *lab.Solution) {
	one, two := s.Assumption1, s.Assumption2
	text.line("Assumption 1 holds, as for any tabular softmax: R_π = %.4g, L_π = %.4g, L′_π = %.4g.", one.RPi, one.LPi, one.LPiPrime)
	if !two.Holds {
		text.line("Assumption 2 fails: %s. Corollary 1 does not apply.\n", two.Reason)
		return
	}
	sampled := ""
	if two.Sampled {
		sampled = " (sampled: a lower estimate)"
	}
	text.line("Assumption 2 holds. For this policy ρ = %.4g and c₀ = %.4g%s.", two.Rho, two.C0, sampled)
	text.line("The least T that Corollary 1 allows for β = %g is %s.\n", s.Beta, figure("%.0f", s.LeastT))
}

func describeConstants(text *sheet, c lab.Constants) {
	text.line("Exact: R_r = %.4g, R_w = %.4g, c₁ = %.4g, R_g = %.4g, R_h = %.4g.", c.Rr, c.Rw, c.C1, c.Rg, c.Rh)
	e, f, j := c.Sampled, c.ByFormula, c.ByJacobian
	if e == nil {
		text.line("The other constants need a chain that mixes.")
		return
	}
	text.line("Sampled (policies tried: %d): σ ≤ %.3g, c₂ ≥ %.3g, L ≥ %.3g. So these are lower estimates:", e.Policies, e.Sigma, e.C2, e.L)
	text.line("\tG*\tL*\tc₃\tc₄\tc₅\tbound (40)")
	for i, t := range []*lab.Theory{f, j} {
		text.line("%s\t%.3g\t%.3g\t%.3g\t%.3g\t%.3g\t%.3g", []string{"paper's formulas", "exact Jacobians"}[i], t.GStar, t.LStar, t.C3, t.C4, t.C5, t.Bound)
	}
	text.line("The bound is on the mean of ‖∇J‖² + ‖w − w*‖², at K = %d and η₁ = %g. Without any learning %.3g holds.", c.Frames, c.Eta, c.Trivial)
}
