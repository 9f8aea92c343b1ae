package page_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/page/pagetest"
)

func TestEveryBlockInChromium(t *testing.T) {
	name, long := pagetest.Markup, strings.Repeat("long", 60)
	x, y := []float64{10, 100, 1e3, 1e4}, []float64{1, 0.3, 0.1, 0.03}
	p := page.New(name)
	p.Section(name)
	p.Subsection(long)
	p.Text(name + long)
	p.Code(name + long)
	p.Notice(page.Bad, name, name)
	p.Table(page.Table{Title: name, Head: []string{name, "b"}, Rows: [][]string{{name, long}, {"1", "2"}}, Levels: []page.Level{page.Good}})
	p.Table(page.Table{Title: name, Rows: [][]string{{"folded away"}}, Folded: true})
	p.Chart(name, name, chart.Lines{X: chart.Axis{Label: name, Log: true}, Y: chart.Axis{Label: name, Log: true}, Series: []chart.Series{
		{Name: name, X: x, Y: y, Low: []float64{0.5, 0.2, 0.05, 0.02}, High: []float64{2, 0.5, 0.2, 0.05}, Points: true},
		{Name: long, X: x, Y: []float64{2, 1, math.NaN(), 0.25}, Dashed: true},
	}})
	rows := []chart.Interval{{Name: name, Value: 3, Low: 2, High: 5}, {Name: long, Value: -1, Color: 2}}
	p.Chart("Intervals", "", chart.Intervals{X: chart.Axis{Label: "return"}, Rows: rows, Marks: []float64{4}})
	p.Chart("Bars", "", chart.Intervals{Rows: rows, Bars: true})
	p.Chart("Heat", "", chart.HeatMap{XLabel: "η", YLabel: "β", Columns: []string{"a", "b", name, "d"}, Rows: []string{name, "y"}, Values: [][]float64{x, y}, Color: chart.Axis{Label: name, Log: true}})
	p.Chart("Empty", "", chart.Lines{})
	path := filepath.Join(t.TempDir(), "page.html")
	if err := p.Save(path); err != nil {
		t.Fatal(err)
	}
	view := pagetest.Check(t, path)
	if view.Charts != 4 {
		t.Errorf("%d charts, want 4", view.Charts)
	}
	for _, want := range []string{name, "folded away", "nothing to draw"} {
		if !strings.Contains(view.Text, want) {
			t.Errorf("the page does not show %q", want)
		}
	}
}

func TestTheCheckFindsFaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.html")
	html := `<p style="width:900px">` + pagetest.Markup + `<img src="missing.png"><svg viewBox="0 0 900 90" width="90"><text x="890" y="50">tiny text</text></svg>`
	if err := os.WriteFile(path, []byte(html), 0o666); err != nil {
		t.Fatal(err)
	}
	faults := strings.Join(pagetest.Open(t, path).Faults, "\n")
	for _, want := range []string{"at 360 px, the page overflows", "injected", "requests", "refers", "broken", "under 8 px", "cut off"} {
		if !strings.Contains(faults, want) {
			t.Errorf("no fault says %q:\n%s", want, faults)
		}
	}
}
