// Package chart draws figures as SVG that can stand inside a page. A figure is
// laid out for a phone, and scales up. Values that cannot be drawn (NaN,
// infinities, and what is not positive on a log axis) are left out.
package chart

import (
	"fmt"
	"html/template"
	"image/color"
	"regexp"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Chart is a [Lines], an [Intervals] or a [HeatMap].
type Chart interface {
	Draw() Figure
}

// A Figure is a drawn Chart. Its legend is kept apart so that a page can wrap it.
type Figure struct {
	SVG    template.HTML // also valid as a file; empty if there was nothing to draw
	Legend []Key
}

// A Key is one entry of a legend.
type Key struct {
	Name   string
	Color  string // #rrggbb
	Dashed bool
}

const (
	width    vg.Length = 360
	height   vg.Length = 230
	fontSize vg.Length = 11
)

var (
	ink  = color.Gray{Y: 0x44}
	grid = draw.LineStyle{Color: color.Gray{Y: 0xe6}, Width: 0.6}
	// The first six stay apart for colour-blind readers.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x6a, 0x3d, 0x9a, 0xff}, {0x8c, 0x56, 0x4b, 0xff},
		{0x9a, 0x9a, 0x1e, 0xff}, {0x33, 0x33, 0x33, 0xff},
	}
)

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// plotter makes a function a plot.Plotter.
type plotter func(draw.Canvas, *plot.Plot)

func (f plotter) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = shorten(xLabel, 56), shorten(yLabel, 36)
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		for _, style := range []*text.Style{&a.Label.TextStyle, &a.Tick.Label} {
			style.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}
			style.Color = ink
		}
		a.Label.Padding, a.Padding, a.Tick.Length = 3, 4, 3
		a.Color, a.Tick.Color = color.Gray{Y: 0xaa}, color.Gray{Y: 0xaa}
	}
	return p
}

// shorten makes a label one line of at most n characters that XML allows.
func shorten(label string, n int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, label))
	if len(runes) > n {
		return string(runes[:n/2]) + "…" + string(runes[len(runes)-(n-1)/2:])
	}
	return string(runes)
}

// These match only inside tags, because text has its quotes escaped.
var (
	fontStyle = regexp.MustCompile(`\s+style="font-family:[^"]*?(font-size)`)
	pathData  = regexp.MustCompile(` d="[^"]*"`)
	decimals  = regexp.MustCompile(`(\.\d)\d+([ ,A-Z"])`)
)

// render returns SVG with no size of its own, and coordinates to one decimal.
func render(p *plot.Plot, h vg.Length) template.HTML {
	canvas := vgsvg.New(width, h)
	p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -4))
	var out strings.Builder
	_, _ = canvas.WriteTo(&out)                      // a Builder does not fail
	_, body, _ := strings.Cut(out.String(), ">\n<g") // after the library's own head
	body = fontStyle.ReplaceAllString(body, ` style="$1`)
	body = pathData.ReplaceAllStringFunc(body, func(d string) string { return decimals.ReplaceAllString(d, "$1$2") })
	const head = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" font-family="Arial,'Liberation Sans',sans-serif" stroke-linejoin="round" style="background:#fff">`
	return template.HTML(fmt.Sprintf(head, width, h) + "<g" + body)
}
