package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Intervals is a chart with a row for each named value, from the top down.
type Intervals struct {
	X     Axis
	Rows  []Interval
	Bars  bool      // draw each value as a bar from zero, not as a dot
	Marks []float64 // dashed vertical lines, such as a threshold
}

// An Interval is a value, with a whisker if Low is under High.
type Interval struct {
	Name             string
	Value, Low, High float64
	Color            int // as in [Series], but 0 is the first colour
}

const rowHeight vg.Length = 19

// Draw implements [Chart].
func (v Intervals) Draw() Figure {
	p := newPlot(v.X.Label, "")
	names := make([]string, len(v.Rows))
	for i, row := range v.Rows {
		names[i] = row.Name
		v.X.cover(&p.X, row.Value)
		if row.Low < row.High {
			v.X.cover(&p.X, row.Low, row.High)
		}
	}
	v.X.Include = append(append([]float64{}, v.X.Include...), v.Marks...)
	if v.Bars {
		v.X.Include = append(v.X.Include, 0)
	}
	if !v.X.finish(&p.X) {
		return Figure{}
	}
	name(&p.Y, names, 1, 24)
	p.Y.Scale = downwards
	p.Add(plotter(verticalGrid), plotter(v.plot))
	return Figure{SVG: render(p, 48+rowHeight*vg.Length(len(v.Rows)))}
}

func (v Intervals) plot(c draw.Canvas, p *plot.Plot) {
	place, y := p.Transforms(&c)
	x := func(value float64) vg.Length { return place(min(max(v.X.position(value), p.X.Min), p.X.Max)) }
	for _, mark := range v.Marks {
		if v.X.shows(mark) {
			c.StrokeLine2(draw.LineStyle{Color: ink, Width: 0.8, Dashes: []vg.Length{4, 3}}, x(mark), c.Min.Y, x(mark), c.Max.Y)
		}
	}
	for i, row := range v.Rows {
		var colour color.Color = palette[max(row.Color-1, 0)%len(palette)]
		at := y(float64(i))
		switch {
		case !v.X.shows(row.Value):
		case v.Bars:
			fill(c, colour, x(0), at-6, x(row.Value), at+6)
			colour = color.Black
		default:
			dots(c, colour, 3.5, vg.Point{X: x(row.Value), Y: at})
		}
		if row.Low < row.High {
			c.StrokeLine2(draw.LineStyle{Color: colour, Width: 1.6}, x(row.Low), at, x(row.High), at)
		}
	}
}

func fill(c draw.Canvas, colour color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(colour, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}
