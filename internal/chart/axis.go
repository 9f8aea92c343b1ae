package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// An Axis takes its range from the data.
type Axis struct {
	Label string
	Log   bool
	// Include lists values that the range must also cover, such as zero.
	Include []float64
}

// shows reports whether v has a place on the axis. The limits keep the
// arithmetic on ranges finite.
func (a Axis) shows(v float64) bool {
	return math.Abs(v) < 1e150 && (!a.Log || v > 1e-150)
}

// position is v on the scale on which the axis is even.
func (a Axis) position(v float64) float64 {
	if a.Log {
		return math.Log(max(v, 0))
	}
	return v
}

// value undoes position.
func (a Axis) value(position float64) float64 {
	if a.Log {
		return math.Exp(position)
	}
	return position
}

// cover widens an axis of a plot to the values that it can show.
func (a Axis) cover(p *plot.Axis, values ...float64) {
	for _, v := range values {
		if a.shows(v) {
			p.Min, p.Max = min(p.Min, v), max(p.Max, v)
		}
	}
}

// finish sets the ticks, once the data are covered, and reports whether there
// were any. From then on p measures positions, not values: with its own log
// scale, the library would keep room for the label far from where it draws it.
func (a Axis) finish(p *plot.Axis) bool {
	if p.Min > p.Max {
		return false
	}
	a.cover(p, a.Include...)
	size := max(math.Abs(p.Min), math.Abs(p.Max))
	switch constant := p.Max-p.Min <= 1e-9*size; {
	case size < 1e-150:
		p.Min, p.Max = -1, 1
	case constant:
		p.Min, p.Max = p.Min-size/10, p.Max+size/10
	}
	ticks := linearTicks(p.Min, p.Max)
	if a.Log {
		ticks = logTicks(p.Min, p.Max)
	}
	for i := range ticks {
		ticks[i].Value = a.position(ticks[i].Value)
	}
	p.Min, p.Max, p.Tick.Marker = a.position(p.Min), a.position(p.Max), ticks
	return true
}

// linearTicks are 1, 2 or 5 times a power of ten apart.
func linearTicks(low, high float64) (ticks plot.ConstantTicks) {
	step := math.Pow10(int(math.Floor(math.Log10((high - low) / 5))))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	for i := math.Ceil(low / step); i <= high/step; i++ {
		ticks = append(ticks, tick(i*step))
	}
	return ticks
}

func logTicks(low, high float64) (ticks plot.ConstantTicks) {
	decades := math.Log10(high / low)
	if decades < 1 {
		return linearTicks(low, high)
	}
	factors := []float64{1}
	if decades < 2.3 {
		factors = []float64{1, 2, 5}
	}
	for e := int(math.Floor(math.Log10(low))); e <= int(math.Log10(high))+1; e += int(decades/6) + 1 {
		for _, factor := range factors {
			if v := factor * math.Pow10(e); low <= v && v <= high {
				ticks = append(ticks, tick(v))
			}
		}
	}
	return ticks
}

func tick(v float64) plot.Tick { return plot.Tick{Value: v, Label: number(v, 11)} }

// number writes v shortly, with at most that many digits: 250k, 0.02, 1e-5.
func number(v float64, digits int) string {
	size, suffix := math.Abs(v), ""
	if size == 0 {
		return "0"
	}
	if 1e3 <= size && size < 1e12 {
		thousands := int(math.Log10(size)+1e-9) / 3
		v, suffix = v/math.Pow10(3*thousands), [...]string{"", "k", "M", "G", "T"}[thousands]
	}
	short := strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e")
	return short.Replace(strconv.FormatFloat(v, 'g', digits, 64)) + suffix
}

func verticalGrid(c draw.Canvas, p *plot.Plot) {
	for _, t := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		x := c.X(p.X.Norm(t.Value))
		c.StrokeLine2(grid, x, c.Min.Y, x, c.Max.Y)
	}
}

func horizontalGrid(c draw.Canvas, p *plot.Plot) {
	for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		y := c.Y(p.Y.Norm(t.Value))
		c.StrokeLine2(grid, c.Min.X, y, c.Max.X, y)
	}
}

// name makes an axis a list of names, one for each unit, labelling every stride-th.
func name(p *plot.Axis, names []string, stride, letters int) {
	var ticks plot.ConstantTicks
	for i := 0; i < len(names); i += stride {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(names[i], letters) + " "})
	}
	p.Min, p.Max, p.Tick.Marker = -0.5, float64(len(names))-0.5, ticks
	p.Width, p.Tick.Width = 0, 0
}

// downwards puts the first name at the top.
var downwards = plot.InvertedScale{Normalizer: plot.LinearScale{}}
