package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
)

// A panel is one column of the metrics, against steps.
type panel struct {
	title, caption string
	column         column
	y              chart.Axis
	goal           bool // draw it as a dashed line
}

var (
	logAxis  = chart.Axis{Log: true}
	fromZero = chart.Axis{Include: []float64{0}}
	share    = chart.Axis{Include: []float64{0, 1}}
)

var learningPanels = []panel{
	{"Return in evaluation", "Greedy actions, on episodes kept apart from training. The run keeps its best policy.", evalReturn, chart.Axis{Label: "greedy return"}, true},
	{"Return in training", "Sampled actions, so exploration costs some of it.", episodeReturn, chart.Axis{Label: "sampled return"}, true},
	{"Episode length", "Steps in a training episode.", episodeLength, fromZero, false},
}

var criticPanels = []panel{
	{"Explained variance", "1 is a perfect critic, and 0 no better than a constant. Values under −1 are drawn at −1.", explained, share, false},
	{"Critic error", "The mean square of target minus value, before each update.", func(m *hba2c.Metrics) float64 { return m.CriticError }, logAxis, false},
	{"Weights ‖w‖", "A sudden climb means that the step β is too large.", func(m *hba2c.Metrics) float64 { return m.WeightNorm }, fromZero, false},
	{"Momentum ‖n‖", "The heavy ball of (12a): a moving mean of the semi-gradient.", func(m *hba2c.Metrics) float64 { return m.MomentumNorm }, logAxis, false},
	{"Critic step β", "The step of (12b).", func(m *hba2c.Metrics) float64 { return m.CriticStep }, fromZero, false},
	{"Projections", "How often (12b) has pulled the weights back to critic.radius. A steady rise means that the radius binds.", func(m *hba2c.Metrics) float64 { return float64(m.Projections) }, share, false},
}

var actorPanels = []panel{
	{"Entropy", "In nats. It falls as the policy grows sure.", entropy, fromZero, false},
	{"Action noise σ", "In half ranges of the action.", sigma, fromZero, false},
	{"Actions at a bound", "The share whose mean is at the edge of its range, or beyond it.", atBound, share, false},
	{"KL divergence", "How far a frame's updates move the policy.", func(m *hba2c.Metrics) float64 { return m.KL }, logAxis, false},
	{"Actor step α", "", func(m *hba2c.Metrics) float64 { return m.ActorStep }, fromZero, false},
	{"Steps a second", "Without evaluation and file writing.", func(m *hba2c.Metrics) float64 { return m.StepsPerSecond }, fromZero, false},
}

// mostColours is how many curves a reader can tell apart.
const mostColours = 10

// An overlay is the runs of one task, each with its name and colour.
type overlay struct {
	runs   []*Run
	styles []chart.Series
}

// newOverlay gives each run a colour. If there are too many, runs that differ only in their seed share one.
func newOverlay(runs []*Run) overlay {
	o := overlay{runs, make([]chart.Series, len(runs))}
	if len(runs) == 1 {
		return o
	}
	indices := make([]int, len(runs))
	for i, r := range runs {
		indices[i], o.styles[i] = i, chart.Series{Name: r.name, Color: i + 1}
	}
	if len(runs) <= mostColours {
		return o
	}
	_, settings := differences(runs)
	recipe := func(i int) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(settings[i]), func(s string) bool { return strings.HasPrefix(s, "seed=") }), ", ")
	}
	for g, group := range groupBy(indices, recipe) {
		for _, i := range group {
			o.styles[i] = chart.Series{Color: g + 1, Dashed: g/mostColours%2 == 1}
		}
		o.styles[group[0]].Name = fmt.Sprintf("%s (%d)", cmp.Or(recipe(group[0]), "all seeds"), len(group))
	}
	return o
}

// add leaves out the panels that no run measured, such as σ for discrete actions.
func (o overlay) add(p *page.Page, panels []panel) {
	drawn := false
	for _, panel := range panels {
		if lines := o.lines(panel); len(lines.Series) > 0 {
			p.Chart(panel.title, panel.caption, lines)
			drawn = true
		}
	}
	if !drawn {
		p.Text("Nothing has been measured yet.")
	}
}

func (o overlay) lines(panel panel) chart.Lines {
	lines := chart.Lines{X: chart.Axis{Label: "environment steps", Include: []float64{0}}, Y: panel.y}
	var end float64
	for i, r := range o.runs {
		s := o.styles[i]
		if s.X, s.Y = curve(r.rows, panel.column, max(40, min(100, 2000/len(o.runs)))); len(s.X) > 0 {
			s.Points = len(s.X) < 20 && len(o.runs) <= mostColours
			lines.Series, end = append(lines.Series, s), max(end, s.X[len(s.X)-1])
		}
	}
	if goal := o.runs[0].goal(); panel.goal && goal != nil && len(lines.Series) > 0 {
		lines.Series = append(lines.Series, chart.Series{
			Name: fmt.Sprintf("goal, %g", *goal), X: []float64{0, end}, Y: []float64{*goal, *goal}, Dashed: true, Color: mostColours,
		})
	}
	return lines
}

// curve averages neighbouring rows down to about that many points. Rows start
// close together, so the early rise keeps its detail.
func curve(rows []hba2c.Metrics, c column, points int) (x, y []float64) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(m hba2c.Metrics) bool { return math.IsNaN(c(&m)) })
	for block := range slices.Chunk(rows, len(rows)/points+1) {
		var steps, sum float64
		for i := range block {
			steps, sum = steps+float64(block[i].Steps), sum+c(&block[i])
		}
		x, y = append(x, steps/float64(len(block))), append(y, sum/float64(len(block)))
	}
	return x, y
}
