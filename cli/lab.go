package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hba2c/hba2c/lab"
)

type labCmd struct {
	Solve labSolveCmd `cmd:"" help:"Solve a finite MDP exactly, and give the paper's constants."`
	Rate  labRateCmd  `cmd:"" help:"Measure the rate of Corollary 1 on a finite MDP."`
	Paper labPaperCmd `cmd:"" help:"Test each claim of the paper, and write a page of verdicts and plots."`
}

// mdpFlags are what lab solve and lab rate share.
type mdpFlags struct {
	Path   string   `arg:"" name:"mdp" help:"A JSON file with gamma, transitions and rewards, and optionally features and start."`
	Eta    float64  `default:"0.5" help:"The momentum factor η₁; 1 is no momentum."`
	Radius *float64 `placeholder:"X" help:"The critic's radius R_w (default: 2 max|r| √states/(1 − γ))."`
	Seed   count    `placeholder:"N" help:"Chooses the random numbers (default: 0)."`
}

// load first refuses flags that are not positive, since package lab would take
// a zero as its default.
func (f *mdpFlags) load(flags map[string]float64) (m *lab.MDP, radius float64, err error) {
	if flags["eta"] = f.Eta; f.Radius != nil {
		radius, flags["radius"] = *f.Radius, *f.Radius
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if !(flags[name] > 0) {
			return nil, 0, usagef("--%s is %g, and must be above 0", name, flags[name])
		}
	}
	m, err = lab.Load(f.Path)
	return m, radius, err
}

// asFlagError makes a bad setting the wrong usage of its flag.
func asFlagError(err error) error {
	if _, ok := errors.AsType[*lab.SettingError](err); ok {
		return usagef("--%w", err)
	}
	return err
}

// warnOfRadius speaks up if the projection keeps the critic from its fixed point.
func (a *app) warnOfRadius(wStar, radius float64) {
	if wStar > radius {
		a.say("Warning: ‖w*‖ reaches %.4g, beyond R_w = %.4g, so the critic cannot converge and the paper's bounds do not apply. Raise --radius.", wStar, radius)
	}
}

// A sheet is text whose tab-separated cells line up.
type sheet struct {
	text  strings.Builder
	table *tabwriter.Writer
}

func (s *sheet) line(format string, args ...any) {
	s.table = cmp.Or(s.table, tabwriter.NewWriter(&s.text, 0, 0, 2, ' ', 0))
	fmt.Fprintf(s.table, format+"\n", args...)
}

func (s *sheet) String() string {
	_ = s.table.Flush() // a Builder does not fail
	return s.text.String()
}
