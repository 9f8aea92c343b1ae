package sweep

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// mostPrinted is how many candidates the terminal shows.
const mostPrinted = 15

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

func (e Estimate) text(decimals int) string {
	switch {
	case math.IsNaN(e.Value):
		return "-"
	case math.IsNaN(e.Low):
		return fmt.Sprintf("%.*f", decimals, e.Value)
	}
	return fmt.Sprintf("%.*f [%.*f, %.*f]", decimals, e.Value, decimals, e.Low, decimals, e.High)
}

// text shows a standing's return on this task, to a thousandth of the scale or finer.
func (s Scale) text(st *Standing) string {
	size := cmp.Or(s.High-s.Low, math.Abs(s.High), 1)
	return st.Returns[s.Env].text(int(min(max(3-math.Floor(math.Log10(size)), 0), 12)))
}

// table is the best candidates, and then the winner on its fresh seeds. One task needs no score.
func (s *Summary) table(most int) (head []string, rows [][]string) {
	several := len(s.Scales) > 1
	head = append([]string{"#"}, s.plan.Keys...)
	if several {
		head = append(head, "score")
	}
	for _, scale := range s.Scales {
		head = append(head, scale.Env)
	}
	row := func(place string, st *Standing) []string {
		cells := []string{place}
		for _, value := range st.candidate.Values {
			cells = append(cells, cell(value))
		}
		if several {
			cells = append(cells, st.Score.text(3))
		}
		for _, scale := range s.Scales {
			cells = append(cells, scale.text(st))
		}
		beaten, solved := "-", "-"
		if e := st.Beaten; e != nil {
			beaten = e.text(2)
		}
		if st.Solved != nil {
			solved = fmt.Sprintf("%d/%d", *st.Solved, st.Trials)
		}
		return append(cells, beaten, solved, strconv.Itoa(st.Failed), humanize.Comma(int64(st.Steps)))
	}
	for i, st := range s.Ranking[:min(len(s.Ranking), most)] {
		rows = append(rows, row(strconv.Itoa(i+1), st))
	}
	return append(head, "P(#1 better)", "solved", "failed", "steps"), append(rows, row("fresh", s.Winner))
}

// verdict says what the numbers support, and no more.
func (s *Summary) verdict() []string {
	measure, fresh := "score", s.Winner.Score.text(3)
	if len(s.Scales) == 1 {
		measure, fresh = "return", s.Scales[0].text(s.Winner)
	}
	lines := []string{fmt.Sprintf("Winner: %s. On %s its %s is %s, which is the figure to quote.",
		s.plan.label(s.Winner.candidate), plural(len(s.plan.FreshSeeds), "fresh seed"), measure, fresh)}
	unclear := 0
	for _, st := range s.Ranking[1:] {
		if !(st.Beaten.Low > 0.5) {
			unclear++
		}
	}
	if unclear > 0 {
		lines = append(lines, fmt.Sprintf("It is not clearly better than %d of the other %d ranked.", unclear, len(s.Ranking)-1))
	}
	if len(s.plan.Seeds) < 5 {
		lines = append(lines, "With fewer than 5 seeds the intervals cannot be trusted.")
	}
	if len(s.failures) > 0 {
		lines = append(lines, fmt.Sprintf("%s failed, and a failure counts as the worst. The first is %s: %s",
			plural(len(s.failures), "trial"), s.failures[0].run, s.failures[0].message))
	}
	return lines
}

// Text is the summary for a terminal.
func (s *Summary) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Interquartile means over %s, with 95%% intervals:\n\n", plural(len(s.plan.Seeds), "seed"))
	head, rows := s.table(mostPrinted)
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{head}, rows...) {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	columns.Flush()
	if hidden := len(s.plan.Candidates) - mostPrinted; hidden > 0 {
		fmt.Fprintf(&out, "(%d more are not shown)\n", hidden)
	}
	fmt.Fprintf(&out, "\n%s\n\nResults: %s\nReport:  %s\nConfig:  %s\n", strings.Join(s.verdict(), "\n"), s.Results, s.Report, s.Config)
	return out.String()
}
