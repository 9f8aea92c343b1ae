package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a chart of curves or scattered points.
type Lines struct {
	X, Y   Axis
	Series []Series
}

// A Series is a curve through points in order of X. A long one is thinned.
type Series struct {
	Name      string // for the legend, if not empty
	X, Y      []float64
	Low, High []float64 // an optional band around Y
	Color     int       // series with the same positive number share a colour; 0 takes the next
	Dashed    bool
	Points    bool // mark the points
	Scatter   bool // mark the points, in any order, and draw no line
}

type point struct{ x, y, low, high float64 }

// Draw implements [Chart].
func (l Lines) Draw() (f Figure) {
	p := newPlot(l.X.Label, l.Y.Label)
	p.Add(plotter(verticalGrid), plotter(horizontalGrid))
	var curves []plot.Plotter
	for i, s := range l.Series {
		points := l.points(s)
		if len(points) == 0 {
			continue
		}
		for _, q := range points {
			l.X.cover(&p.X, q.x)
			l.Y.cover(&p.Y, q.y, q.low, q.high)
		}
		points = l.thin(points, s.Scatter)
		for j, q := range points {
			points[j] = point{l.X.position(q.x), l.Y.position(q.y), l.Y.position(q.low), l.Y.position(q.high)}
		}
		if s.Color > 0 {
			i = s.Color - 1
		}
		colour := palette[i%len(palette)]
		if len(s.Low) > 0 {
			p.Add(band(points, colour))
		}
		curves = append(curves, s.curve(points, colour))
		if s.Name != "" {
			f.Legend = append(f.Legend, Key{s.Name, hex(colour), s.Dashed})
		}
	}
	if l.X.finish(&p.X) && l.Y.finish(&p.Y) {
		p.Add(curves...)
		f.SVG = render(p, height)
	}
	return f
}

// points returns what the axes can show. Where a side of the band is missing, it meets the curve.
func (l Lines) points(s Series) (points []point) {
	side := func(values []float64, i int) float64 {
		if i < len(values) && l.Y.shows(values[i]) {
			return values[i]
		}
		return s.Y[i]
	}
	for i := range min(len(s.X), len(s.Y)) {
		if l.X.shows(s.X[i]) && l.Y.shows(s.Y[i]) {
			points = append(points, point{s.X[i], s.Y[i], side(s.Low, i), side(s.High, i)})
		}
	}
	return points
}

// thin keeps a curve's ends, and its extremes in each narrow strip of the
// chart, so that spikes survive. Of scattered points it keeps every n-th.
func (l Lines) thin(points []point, scatter bool) (kept []point) {
	const mostScattered = 1000
	if scatter {
		for i := 0; i < len(points); i += (len(points)-1)/mostScattered + 1 {
			kept = append(kept, points[i])
		}
		return kept
	}
	strips, last := min(150, max(40, 1500/len(l.Series))), len(points)-1
	if len(points) <= 2*strips {
		return points
	}
	left := l.X.position(points[0].x)
	strip := (l.X.position(points[last].x) - left) / float64(strips)
	kept = append(kept, points[0])
	for i := 1; i < last; {
		low, high, edge := i, i, l.X.position(points[i].x)+strip
		for i++; i < last && l.X.position(points[i].x) <= edge; i++ {
			if points[i].y < points[low].y {
				low = i
			} else if points[i].y > points[high].y {
				high = i
			}
		}
		kept = append(kept, points[min(low, high)], points[max(low, high)])
	}
	return slices.Compact(append(kept, points[last]))
}

func band(points []point, colour color.NRGBA) plotter {
	colour.A = 0x30
	return func(c draw.Canvas, p *plot.Plot) {
		x, y := p.Transforms(&c)
		outline := make([]vg.Point, 2*len(points))
		for i, q := range points {
			outline[i] = vg.Point{X: x(q.x), Y: y(q.high)}
			outline[len(outline)-1-i] = vg.Point{X: x(q.x), Y: y(q.low)}
		}
		c.FillPolygon(colour, outline)
	}
}

func (s Series) curve(points []point, colour color.NRGBA) plotter {
	return func(c draw.Canvas, p *plot.Plot) {
		x, y := p.Transforms(&c)
		line := make([]vg.Point, len(points))
		for i, q := range points {
			line[i] = vg.Point{X: x(q.x), Y: y(q.y)}
		}
		style := draw.LineStyle{Color: colour, Width: 1.4}
		if s.Dashed {
			style.Dashes = []vg.Length{5, 3}
		}
		if !s.Scatter {
			c.StrokeLines(style, line)
		}
		if s.Points || s.Scatter || len(line) == 1 {
			dots(c, colour, 2.2, line...)
		}
	}
}

func dots(c draw.Canvas, colour color.Color, radius vg.Length, centres ...vg.Point) {
	for _, at := range centres {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}, at)
	}
}
