package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
)

// mostBars keeps the chart readable. A folded table has the rest.
const mostBars = 20

// A part is a run of entries of the flat observation.
type part struct {
	name     string
	from, to int
}

// addInfluence charts the fields, and also their entries where some are arrays.
func addInfluence(p *page.Page, runs []*Run) {
	spec := runs[0].policy.Spec()
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return !(floats.Sum(r.influence) > 0) })
	if len(runs) == 0 {
		p.Text("The last checkpoint has no measure of this: it came too early, or the critic had nothing to learn.")
		return
	}
	text := "How far the critic's value moves, in units of return, when an input moves by one standard deviation or a choice changes (root mean square)."
	if len(runs) > 1 {
		text += " A bar is the mean of the runs, and its whisker their range."
	}
	p.Text(text)
	var fields, entries []part
	for _, f := range spec.Observation {
		fields = append(fields, part{f.Name, len(entries), len(entries) + f.Size()})
		for i := range f.Size() {
			entries = append(entries, part{f.ElementName(i), len(entries), len(entries) + 1})
		}
	}
	var tables []page.Table
	draw := func(kind string, parts []part) {
		rows, caption := rank(parts, runs), ""
		if len(rows) > mostBars {
			caption = fmt.Sprintf("The %d largest of %d.", mostBars, len(rows))
			tables = append(tables, influenceTable(kind, rows))
		}
		p.Chart("Observation "+kind, caption, chart.Intervals{X: chart.Axis{Label: "change in value"}, Rows: rows[:min(len(rows), mostBars)], Bars: true})
	}
	if len(fields) > 1 || len(entries) == 1 {
		draw("fields", fields)
	}
	if len(entries) > len(fields) {
		draw("entries", entries)
	}
	for _, table := range tables {
		p.Table(table)
	}
}

// rank sorts parts by influence. Those of a part's entries add as independent errors do.
func rank(parts []part, runs []*Run) (rows []chart.Interval) {
	values := make([]float64, len(runs))
	for _, part := range parts {
		for i, r := range runs {
			values[i] = floats.Norm(r.influence[part.from:part.to], 2)
		}
		mean := floats.Sum(values) / float64(len(runs))
		rows = append(rows, chart.Interval{Name: part.name, Value: mean, Low: floats.Min(values), High: floats.Max(values)})
	}
	slices.SortStableFunc(rows, func(a, b chart.Interval) int { return cmp.Compare(b.Value, a.Value) })
	return rows
}

func influenceTable(kind string, rows []chart.Interval) page.Table {
	const mostRows = 5000
	table := page.Table{Title: fmt.Sprintf("All %d %s", len(rows), kind), Head: []string{"Name", "Change in value"}, Folded: true}
	if len(rows) > mostRows {
		rows, table.Title = rows[:mostRows], fmt.Sprintf("The %d largest %s", mostRows, kind)
	}
	for _, row := range rows {
		table.Rows = append(table.Rows, []string{row.Name, fmt.Sprintf("%.3g", row.Value)})
	}
	return table
}
