// Package claims measures each claim of the paper, and gives it a verdict.
//
// Every experiment has two halves. One measures, with package lab, and the other
// turns the measurements into checks, each of which can fail.
package claims

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/stream"
	"github.com/hba2c/hba2c/lab/internal/parallel"
)

// A Verdict sums up the checks of a claim.
type Verdict string

// The verdicts.
const (
	Holds   Verdict = "holds"
	Vacuous Verdict = "holds, but is vacuous" // the bound is true, and promises no progress
	InPart  Verdict = "holds in part"
	Fails   Verdict = "fails"
)

// A Check is one test of a claim.
type Check struct {
	Test     string `json:"test"`
	Passed   bool   `json:"passed"`
	Measured string `json:"measured"`
}

func check(passed bool, test, format string, args ...any) Check {
	return Check{test, passed, fmt.Sprintf(format, args...)}
}

// A Finding is what was measured about one claim.
type Finding struct {
	Claim     string  `json:"claim"`
	Statement string  `json:"statement"`
	Verdict   Verdict `json:"verdict"`
	Checks    []Check `json:"checks"`

	method  []string // paragraphs
	tables  []page.Table
	figures []figure
}

type figure struct {
	file, title, caption string
	chart                chart.Chart
}

func newFinding(claim, statement string, checks ...Check) Finding {
	f := Finding{Claim: claim, Statement: statement, Verdict: InPart, Checks: checks}
	switch {
	case !slices.ContainsFunc(checks, func(c Check) bool { return c.Passed }):
		f.Verdict = Fails
	case !slices.ContainsFunc(checks, func(c Check) bool { return !c.Passed }):
		f.Verdict = Holds
	}
	return f
}

func (f *Finding) explain(format string, args ...any) {
	f.method = append(f.method, fmt.Sprintf(format, args...))
}

func (f *Finding) plot(file, title, caption string, c chart.Chart) {
	f.figures = append(f.figures, figure{file, title, caption, c})
}

// Settings are those of Run. The zero value is the whole study.
type Settings struct {
	Seed int64
	// Quick makes every experiment small. It shows that they run, and its
	// verdicts mean little.
	Quick bool
	// Progress, if not nil, is called after each run, never twice at once.
	Progress func(Progress)
}

// Progress says how far Run has got.
type Progress struct {
	Done       int // of the Experiments
	Experiment string
	Runs       int // of that experiment so far
}

// A Report holds a Finding for each claim.
type Report struct {
	Seed     int64     `json:"seed"`
	Quick    bool      `json:"quick"`
	Findings []Finding `json:"findings"`
}

// A study is one Run, and what its experiments have measured.
type study struct {
	Settings
	ctx      context.Context
	mu       sync.Mutex
	progress Progress

	audit       audit
	jacobians   jacobians
	horizons    horizons
	theorems    theorems
	rates       rates
	rivals      rivals
	momentum    momentumMap
	tasks       taskResults
	quadratic   quadratic
	featureBias featureBias
}

var experiments = [...]struct {
	name    string
	measure func(*study) error
}{
	{"Lemmas 1, 2 and 4", (*study).measureLemmas},
	{"Lemma 3", (*study).measureJacobians},
	{"Remark 2", (*study).measureHorizons},
	{"Theorems 1 and 2", (*study).measureTheorems},
	{"Corollary 1", (*study).measureRates},
	{"the rivals", (*study).measureRivals},
	{"the map of momentum", (*study).measureMomentum},
	{"the built-in tasks", (*study).measureTasks},
	{"the linear-quadratic task", (*study).measureQuadratic},
	{"biased features", (*study).measureFeatureBias},
}

// Experiments is how many Run does.
const Experiments = len(experiments)

// Run does every experiment. Equal settings give equal reports on one machine.
func Run(ctx context.Context, settings Settings) (*Report, error) {
	s := &study{Settings: settings, ctx: ctx}
	for i, e := range experiments {
		s.progress = Progress{Done: i, Experiment: e.name}
		if err := e.measure(s); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
	}
	return &Report{s.Seed, s.Quick, []Finding{
		s.audit.lemma1(), s.audit.lemma2(), s.jacobians.lemma3(), s.audit.lemma4(), s.horizons.remark2(),
		s.theorems.theorem1(), s.theorems.theorem2(), s.rates.corollary1(s.theorems),
		acceleration(s.theorems, s.rivals, s.momentum, s.tasks), s.quadratic.finding(), s.featureBias.finding(),
	}}, nil
}

// size chooses between the whole study's size and the quick one's.
func size[T any](s *study, whole, quick T) T {
	if s.Quick {
		return quick
	}
	return whole
}

func (s *study) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress.Runs++; s.Progress != nil {
		s.Progress(s.progress)
	}
}

func (s *study) rng(purpose string, index int) *rand.Rand {
	return stream.New(s.Seed, purpose, int64(index)).Rand
}

// firstSeed starts a range of seeds that no other purpose or study shares.
func (s *study) firstSeed(purpose string) int64 { return s.rng(purpose, 0).Int64N(1 << 50) }

// each does n runs on all the cores.
func each[T any](s *study, n int, run func(i int) (T, error)) ([]T, error) {
	return parallel.Map(s.ctx, n, func(_ context.Context, i int) (T, error) {
		defer s.tick()
		return run(i)
	})
}

// collect maps a slice.
func collect[T, U any](x []T, f func(T) U) []U {
	y := make([]U, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

func toFloats[T ~int | ~int64 | ~float64](x []T) []float64 {
	return collect(x, func(v T) float64 { return float64(v) })
}

// count is how many entries pass a test.
func count[T any](x []T, passes func(T) bool) (n int) {
	for _, v := range x {
		if passes(v) {
			n++
		}
	}
	return n
}
