package lab

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"
)

// A SettingError is a setting that is out of range. Its Key is the command's flag.
type SettingError struct{ Key, Problem string }

func (e *SettingError) Error() string { return e.Key + " " + e.Problem }

// checkRange wants low < x ≤ high.
func checkRange(key string, x, low, high float64) error {
	if !(x > low && x <= high) {
		return &SettingError{key, fmt.Sprintf("is %g, and must be above %g and at most %g", x, low, high)}
	}
	return nil
}

// SolveSettings are those of Solve. A zero field takes its default.
type SolveSettings struct {
	Logits  [][]float64 // the uniform policy
	Horizon int         // T: 5
	Beta    float64     // the β to find the least T for: 0.01
	Eta     float64     // η₁ of the bound: 0.5
	Radius  float64     // R_w: MDP.Radius
	Frames  int64       // K of the bound: a million
	Seed    int64       // of the sampled policies
}

// A Solution is all that is known of one policy. docs/lab.md explains each key.
type Solution struct {
	Name       string      `json:"name"`
	Logits     [][]float64 `json:"logits"`
	Mu         []float64   `json:"mu"`
	V          []float64   `json:"V"`
	JStart     float64     `json:"J_start"`
	JMu        float64     `json:"J_mu"`
	G          [][]float64 `json:"G"`
	GradJStart [][]float64 `json:"grad_J_start"`
	Lambda     float64     `json:"lambda"`

	Horizon     int         `json:"T"`
	TDMatrix    [][]float64 `json:"td_matrix"`
	TDVector    []float64   `json:"td_vector"`
	WStar       []float64   `json:"w_star"`
	Sigma       float64     `json:"sigma"`
	ExpectedH   [][]float64 `json:"expected_H"`
	FeatureBias Number      `json:"feature_bias"`

	JacobianNorm Number `json:"jacobian_norm"`
	// Jacobian is nil if it has more than MaxJacobian entries.
	Jacobian [][][]float64 `json:"jacobian"`

	Optimal     Optimum     `json:"optimal"`
	Assumption1 Assumption1 `json:"assumption_1"`
	Assumption2 Assumption2 `json:"assumption_2"`
	Beta        float64     `json:"beta"`
	LeastT      Number      `json:"least_T"`
	Constants   Constants   `json:"constants"`
}

// MaxJacobian is the most entries of ∇w* that a Solution writes out.
const MaxJacobian = 100_000

// Assumption1 is (15). It holds on any MDP, since the policy is a tabular softmax.
type Assumption1 struct {
	Holds    bool    `json:"holds"`
	RPi      float64 `json:"R_pi"`
	LPi      float64 `json:"L_pi"`
	LPiPrime float64 `json:"L_pi_prime"`
}

// Assumption2 is ergodicity, for every softmax policy, and (17) for this one.
type Assumption2 struct {
	Holds  bool   `json:"holds"`
	Reason string `json:"reason,omitempty"` // why not
	Mixing
}

// Constants are the paper's. The last three are nil if Assumption 2 fails, or
// the policy mixes too slowly for float64.
type Constants struct {
	Bounds
	Eta     float64 `json:"eta1"`
	Frames  int64   `json:"K"`
	Trivial float64 `json:"trivial_bound"`

	Sampled *Extremes `json:"sampled"`
	// ByFormula takes G* and L* from (58) and (59), and ByJacobian from Sampled.
	ByFormula  *Theory `json:"sampled_by_formula"`
	ByJacobian *Theory `json:"sampled_by_jacobian"`
}

func (s *SolveSettings) resolve(m *MDP) error {
	s.Horizon, s.Beta, s.Eta, s.Frames = cmp.Or(s.Horizon, 5), cmp.Or(s.Beta, 0.01), cmp.Or(s.Eta, 0.5), cmp.Or(s.Frames, 1e6)
	s.Radius = cmp.Or(s.Radius, m.Radius(), 1)
	return cmp.Or(checkHorizon(s.Horizon), checkRange("beta", s.Beta, 0, 1e9), checkRange("eta", s.Eta, 0, 1),
		checkRange("radius", s.Radius, 0, maxRadius), checkRange("frames", float64(s.Frames), 0, 1e18))
}

// maxRadius keeps the critic within float32.
const maxRadius = 1e30

// Solve finds the exact values of a policy, and the paper's constants.
func Solve(ctx context.Context, m *MDP, settings SolveSettings) (*Solution, error) {
	if err := settings.resolve(m); err != nil {
		return nil, err
	}
	p, err := m.Evaluate(settings.Logits)
	if err != nil {
		return nil, err
	}
	s := &Solution{
		Name: "given", Logits: settings.Logits, Mu: p.Mu, V: p.V, JStart: p.JStart(), JMu: p.JMu(), G: p.G(), GradJStart: p.GradJStart(),
		Assumption1: Assumption1{true, RPi, LPi, LPiPrime}, Beta: settings.Beta,
	}
	if s.Logits == nil {
		s.Name, s.Logits = "uniform", newTable(m.States, m.Actions)
	}
	var group errgroup.Group
	group.Go(func() error { s.findMixing(p); return nil })
	group.Go(func() (err error) { s.Optimal, err = m.Optimal(); return err })
	group.Go(func() error { return s.findCritic(ctx, p, settings) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Solution) findMixing(p *Policy) {
	s.Assumption2 = Assumption2{Holds: true, Mixing: p.Mixing()}
	s.LeastT = Number(s.Assumption2.LeastHorizon(p.m.Gamma, s.Beta))
	if err := p.m.Ergodic(); err != nil {
		s.Assumption2.Holds, s.Assumption2.Reason, s.LeastT = false, err.Error(), Number(math.NaN())
	}
}

func (s *Solution) findCritic(ctx context.Context, p *Policy, settings SolveSettings) error {
	m := p.m
	td, err := p.TD(settings.Horizon)
	if err != nil {
		return err
	}
	s.Horizon, s.TDMatrix, s.TDVector, s.WStar = td.Horizon, rowsOf(td.Matrix), td.Vector, td.WStar
	s.Lambda, s.Sigma, s.ExpectedH, s.FeatureBias = p.Lambda(), td.Sigma(), td.ExpectedH(), Number(td.FeatureBias())
	bounds := m.Bounds(td.Horizon, settings.Radius)
	s.Constants = Constants{Bounds: bounds, Eta: settings.Eta, Frames: settings.Frames, Trivial: bounds.Trivial()}

	here, err := td.Extremes()
	if err != nil { // the fundamental matrix is singular, and the values above still stand
		s.JacobianNorm = Number(math.NaN())
		return nil
	}
	if s.JacobianNorm = Number(here.GStar); m.FeatureSize()*m.States*m.Actions <= MaxJacobian {
		jacobian, err := td.Jacobian()
		if err != nil {
			return err
		}
		s.Jacobian = jacobian.Entries()
	}
	if m.Ergodic() != nil {
		return nil
	}
	others, err := m.SampleExtremes(ctx, td.Horizon, m.affordablePolicies(td.Horizon), settings.Seed)
	s.Constants.derive(here.Merge(others))
	return err
}

func (c *Constants) derive(e Extremes) {
	c.Sampled = &e
	c.ByFormula = new(c.Theory(e, c.GStar(e.Sigma), c.LStar(e.Sigma, e.C2), c.Eta, float64(c.Frames)))
	c.ByJacobian = new(c.Theory(e, e.GStar, e.GStar, c.Eta, float64(c.Frames)))
}
