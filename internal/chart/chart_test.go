package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyDataGiveValidSVG(t *testing.T) {
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1, 1 + 1e-15, -1, 1e-149, 1e149, math.MaxFloat64}
	values := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(odd), rapid.Float64()), 0, 5)
	notFinite := regexp.MustCompile(`="[^"]*(NaN|Inf)`)
	rapid.Check(t, func(t *rapid.T) {
		label := rapid.String().Draw(t, "label")
		a, b, c := values.Draw(t, "a"), values.Draw(t, "b"), append(values.Draw(t, "c"), 1, 2, 3)
		axis, flag := Axis{Label: label, Log: rapid.Bool().Draw(t, "log")}, rapid.Bool().Draw(t, "flag")
		names := []string{label, "b", "c"}
		for _, chart := range []Chart{
			Lines{X: axis, Y: axis, Series: []Series{{X: a, Y: b, Low: c, High: a, Scatter: flag}}},
			Intervals{X: axis, Bars: flag, Marks: a, Rows: []Interval{{Name: label, Value: c[0], Low: c[1], High: c[2]}}},
			HeatMap{Columns: names, Rows: names, Values: [][]float64{a, b}, Color: axis},
		} {
			svg := []byte(chart.Draw().SVG)
			if err := xml.Unmarshal(svg, new(struct{})); len(svg) > 0 && err != nil || notFinite.Match(svg) {
				t.Fatalf("%T: %v\n%s", chart, err, svg)
			}
		}
	})
}

func longSeries(n int) (s Series) {
	for i := range n {
		s.X, s.Y = append(s.X, float64(i)), append(s.Y, math.Sin(float64(i)))
	}
	return s
}

func TestThinningKeepsEndsAndSpikes(t *testing.T) {
	s := longSeries(100_000)
	s.Y[54_321] = 9
	l := Lines{Series: []Series{s}}
	kept := l.thin(l.points(s), false)
	for _, x := range []float64{0, 54_321, 99_999} {
		if !slices.ContainsFunc(kept, func(p point) bool { return p.x == x }) {
			t.Errorf("the point at %v is gone", x)
		}
	}
	if size := len(l.Draw().SVG); size > 10_000 {
		t.Errorf("the chart takes %d bytes", size)
	}
}

func TestNumbers(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 0.1 + 0.2: "0.3", 1000: "1k", -250_000: "-250k", 1.5e6: "1.5M", 1e-5: "1e-5", 1e15: "1e15"} {
		if got := tick(v).Label; got != want {
			t.Errorf("%v is written %q, want %q", v, got, want)
		}
	}
}

func BenchmarkFiftyCurves(b *testing.B) {
	l := Lines{Series: slices.Repeat([]Series{longSeries(3000)}, 50)}
	for b.Loop() {
		l.Draw()
	}
}

// Evenly spaced points must fill a log axis as they fill a linear one, however long its label.
func TestLogAxesFillTheFigure(t *testing.T) {
	const label = "a label that is as long as they come"
	for _, log := range []bool{false, true} {
		axis, values := Axis{Label: label, Log: log}, []float64{1, 2, 3}
		if log {
			values = []float64{1, 1e3, 1e6}
		}
		svg := Lines{X: axis, Y: axis, Series: []Series{{X: values, Y: values}}}.Draw().SVG
		curve := regexp.MustCompile(`d="(M[^"]*)"\s+style="[^"]*stroke:#0072B2`).FindStringSubmatch(string(svg))
		if curve == nil {
			t.Fatalf("no curve in\n%s", svg)
		}
		var x, y [3]float64
		if _, err := fmt.Sscanf(curve[1], "M%g,%gL%g,%gL%g,%g", &x[0], &y[0], &x[1], &y[1], &x[2], &y[2]); err != nil {
			t.Fatal(curve[1], err)
		}
		if x[2] < 0.9*width.Points() || y[2] < 0.9*height.Points() || math.Abs(x[0]+x[2]-2*x[1])+math.Abs(y[0]+y[2]-2*y[1]) > 1 {
			t.Errorf("log %v: the curve is %s", log, curve[1])
		}
	}
}
