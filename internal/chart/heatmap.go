package chart

import (
	"image/color"
	"math"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A HeatMap colours a table of values. Cells that have room also show their value.
type HeatMap struct {
	XLabel, YLabel string
	Columns, Rows  []string    // the first row is at the top
	Values         [][]float64 // by row, then by column
	Color          Axis        // the scale of the colours, from pale to dark
}

// Draw implements [Chart]. The legend gives the ends of the colour scale.
func (h HeatMap) Draw() Figure {
	scale := plot.Axis{Min: math.Inf(1), Max: math.Inf(-1), Scale: plot.LinearScale{}}
	h.cells(func(_, _ int, v float64) { h.Color.cover(&scale, v) })
	if !h.Color.finish(&scale) {
		return Figure{}
	}
	const letters = 10
	widest := 1
	for _, column := range h.Columns {
		widest = max(widest, min(letters, utf8.RuneCountInString(column)))
	}
	p := newPlot(h.XLabel, h.YLabel)
	name(&p.X, h.Columns, len(h.Columns)*(widest+1)/52+1, letters)
	name(&p.Y, h.Rows, len(h.Rows)/20+1, 16)
	p.Y.Scale = downwards
	p.Add(plotter(func(c draw.Canvas, p *plot.Plot) { h.plot(c, p, scale) }))
	return Figure{
		SVG: render(p, 48+min(300, 26*vg.Length(max(4, len(h.Rows))))),
		Legend: []Key{
			{Name: h.Color.Label + " " + number(h.Color.value(scale.Min), 3), Color: hex(shade(0))},
			{Name: number(h.Color.value(scale.Max), 3), Color: hex(shade(1))},
		},
	}
}

func (h HeatMap) cells(visit func(row, column int, v float64)) {
	for i, values := range h.Values[:min(len(h.Values), len(h.Rows))] {
		for j, v := range values[:min(len(values), len(h.Columns))] {
			if h.Color.shows(v) {
				visit(i, j, v)
			}
		}
	}
}

func (h HeatMap) plot(c draw.Canvas, p *plot.Plot, scale plot.Axis) {
	x, y := p.Transforms(&c)
	style := p.X.Tick.Label
	style.YAlign, style.Font.Size = draw.YCenter, fontSize-1
	h.cells(func(row, column int, v float64) {
		i, j, depth := float64(row), float64(column), scale.Norm(h.Color.position(v))
		fill(c, shade(depth), x(j-0.5), y(i-0.5), x(j+0.5), y(i+0.5))
		style.Color = color.Black
		if depth > 0.6 {
			style.Color = color.White
		}
		if label := number(v, 3); style.Width(label)+2 < x(1)-x(0) && fontSize < y(0)-y(1) {
			c.FillText(style, vg.Point{X: x(j), Y: y(i)}, label)
		}
	})
}

func shade(depth float64) color.NRGBA {
	mix := func(pale, dark float64) uint8 { return uint8(pale + depth*(dark-pale)) }
	return color.NRGBA{mix(0xea, 0x06), mix(0xf4, 0x3e), mix(0xfb, 0x7c), 0xff}
}
