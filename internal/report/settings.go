package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/page"
)

// values writes out a run's settings, in the order of Config.Settings. One that does not apply is empty.
func (r *Run) values() (values []string) {
	for _, s := range r.config.Settings() {
		text := ""
		if s.Value != nil && (s.Only == "" || s.Only == r.config.Preset) {
			text = fmt.Sprint(s.Value)
		}
		values = append(values, text)
	}
	return values
}

// differences returns which settings vary among runs, and each run's values of those, as key=value.
func differences(runs []*Run) (varies []bool, byRun [][]string) {
	settings, values := new(hba2c.Config).Settings(), make([][]string, len(runs))
	for i, r := range runs {
		values[i] = r.values()
	}
	varies, byRun = make([]bool, len(settings)), make([][]string, len(runs))
	for j, s := range settings {
		varies[j] = slices.ContainsFunc(values, func(v []string) bool { return v[j] != values[0][j] })
		for i := range runs {
			if varies[j] && values[i][j] != "" {
				byRun[i] = append(byRun[i], s.Key+"="+values[i][j])
			}
		}
	}
	return varies, byRun
}

func addSettings(p *page.Page, runs []*Run) {
	varies, byRun := differences(runs)
	shared := page.Table{Head: []string{"Setting", "Meaning"}}
	if slices.Contains(varies, true) {
		differing := page.Table{Title: "Where the runs differ", Head: []string{"Run", "Settings"}, Folded: len(runs) > mostColours}
		for i, r := range runs {
			differing.Rows = append(differing.Rows, []string{r.name, strings.Join(byRun[i], ", ")})
		}
		p.Table(differing)
		shared.Title = "What they share"
	}
	values := runs[0].values()
	for j, s := range runs[0].config.Settings() {
		if !varies[j] && values[j] != "" {
			shared.Rows = append(shared.Rows, []string{s.Key + " = " + values[j], s.Help})
		}
	}
	p.Table(shared)
}
