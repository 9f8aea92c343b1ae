package sweep

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/stats"
)

// How much the report draws and lists.
const (
	mostCharted    = 20
	mostCurves     = 6
	mostCurveSeeds = 200
	mostFailures   = 50
)

func (s *Summary) page() *page.Page {
	p := page.New("Sweep of " + filepath.Base(s.plan.File))
	verdict := s.verdict()
	p.Notice(page.Good, "", verdict[0])
	for _, line := range verdict[1:] {
		p.Notice(page.Warning, "", line)
	}
	p.Section("Ranking")
	p.Text(fmt.Sprintf("Trials: %d (settings × tasks × seeds = %d × %d × %d). Each figure is an interquartile mean (IQM) with its 95%% bootstrap interval. "+
		"The best row flatters, since it was chosen for being highest; the row “fresh” is the same settings on seeds that played no part in the choice.",
		s.Trials, len(s.plan.Candidates), len(s.Scales), len(s.plan.Seeds)))
	s.drawIntervals(p)
	head, rows := s.table(mostRanked)
	p.Table(page.Table{Head: head, Rows: rows})
	if len(s.plan.Candidates) > mostRanked {
		p.Text(fmt.Sprintf("These are the best %d. %s has every trial.", mostRanked, ResultsFile))
	}
	p.Section("Learning curves")
	p.Text(fmt.Sprintf("The IQM return of training episodes, whose actions are sampled, over the first %d seeds, with a 95%% band at each step. "+
		"A run that stopped at its target keeps its last value.", min(len(s.plan.Seeds), mostCurveSeeds)))
	for task, scale := range s.Scales {
		lines := chart.Lines{X: chart.Axis{Label: "steps"}, Y: chart.Axis{Label: "training return"}}
		for i, st := range s.Ranking[:min(len(s.Ranking), mostCurves)] {
			series := scale.curve(st.outcomes[task])
			series.Name = s.name(i)
			lines.Series = append(lines.Series, series)
		}
		p.Chart(scale.Env, "", lines)
	}
	s.explainScales(p)
	s.showFailures(p)
	return p
}

func (s *Summary) name(place int) string {
	return fmt.Sprintf("#%d %s", place+1, s.plan.label(s.Ranking[place].candidate))
}

func (s *Summary) drawIntervals(p *page.Page) {
	draw := func(title, caption string, c chart.Intervals, pick func(*Standing) *Estimate) {
		add := func(name string, colour int, st *Standing) {
			if e := pick(st); e != nil {
				c.Rows = append(c.Rows, chart.Interval{Name: name, Value: e.Value, Low: e.Low, High: e.High, Color: colour})
			}
		}
		add("#1 on fresh seeds", 3, s.Winner)
		for i, st := range s.Ranking[:min(len(s.Ranking), mostCharted)] {
			name := s.name(i)
			if len(s.plan.Keys) > 1 { // too long for an axis; the table has the values
				name, _, _ = strings.Cut(name, " ")
			}
			add(name, 1, st)
		}
		if len(c.Rows) > 0 {
			p.Chart(title, caption, c)
		}
	}
	if len(s.Scales) > 1 {
		draw("All tasks", "Seeds are resampled within each task.", chart.Intervals{X: chart.Axis{Label: "IQM score"}},
			func(st *Standing) *Estimate { return &st.Score })
	}
	for _, scale := range s.Scales {
		draw(scale.Env, "", chart.Intervals{X: chart.Axis{Label: "IQM return"}},
			func(st *Standing) *Estimate { return new(st.Returns[scale.Env]) })
	}
	draw("Probability of improvement", "How often a run of #1 beats a run of these settings on the same task. An interval that reaches 0.5 shows no clear difference.",
		chart.Intervals{X: chart.Axis{Label: "P(#1 better)", Include: []float64{0, 1}}, Marks: []float64{0.5}},
		func(st *Standing) *Estimate { return st.Beaten })
}

// curve is the IQM of the trials' curves, with its band. A failed trial lies at the bottom of the scale.
func (s Scale) curve(outcomes []*Outcome) (series chart.Series) {
	outcomes = outcomes[:min(len(outcomes), mostCurveSeeds)]
	var longest int64
	for _, o := range outcomes {
		if len(o.Curve) == curvePoints {
			longest = max(longest, o.Steps)
		}
	}
	for i := 0; i < curvePoints && longest > 0; i++ {
		step := float64(longest) * (float64(i) + 0.5) / curvePoints
		var values []float64
		for _, o := range outcomes {
			if o.failed() {
				values = append(values, s.Low)
			} else if len(o.Curve) == curvePoints {
				values = append(values, o.Curve[share(step, o.Steps)])
			}
		}
		e := stats.StratifiedIQM(stats.Bootstrap{Resamples: 500}, values)
		series.X, series.Y = append(series.X, step), append(series.Y, e.Value)
		series.Low, series.High = append(series.Low, e.Low), append(series.High, e.High)
	}
	return series
}

func (s *Summary) explainScales(p *page.Page) {
	p.Section("Scores")
	p.Text("A score puts a return on its task's scale. 0 is the return of the first training episodes, or of the worst trial if that is lower, and 1 is the best trial. " +
		"A failed trial counts as the bottom of the scale. The scales come from this sweep, so its scores cannot be compared with another's.")
	table := page.Table{Head: []string{"task", "return that scores 0", "return that scores 1"}}
	for _, scale := range s.Scales {
		if !scale.empty {
			table.Rows = append(table.Rows, []string{scale.Env, fmt.Sprintf("%.6g", scale.Low), fmt.Sprintf("%.6g", scale.High)})
		}
	}
	p.Table(table)
}

func (s *Summary) showFailures(p *page.Page) {
	if len(s.failures) == 0 {
		return
	}
	shown := s.failures[:min(len(s.failures), mostFailures)]
	table := page.Table{Title: fmt.Sprintf("%d of %d", len(shown), len(s.failures)), Head: []string{"run", "error"}}
	for _, f := range shown {
		table.Rows = append(table.Rows, []string{f.run, f.message})
	}
	p.Section("Failed trials")
	p.Table(table)
}
