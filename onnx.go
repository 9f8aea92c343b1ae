package hba2c

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/onnx"
)

// WriteONNX writes ActMasked as one ONNX model, from raw observations to the
// actions that the environment takes. docs/deploying.md lists its inputs and
// outputs. Unlike ActMasked, the model does not check its input.
func (p *Policy) WriteONNX(w io.Writer) error {
	g := new(onnx.Graph)
	out := p.networkToONNX(g, g.Input("observation", onnx.Float64, len(p.observations)))
	logits := out
	if count := p.spec.MaskSize(); count > 0 {
		legal := g.Input("action_mask", onnx.Bool, count)
		logits = g.Op("Where", legal, g.Columns(out, 0, count), onnx.Constant(g, []float32{float32(math.Inf(-1))}))
	}
	choices, quantities := p.choices, p.quantities
	logitAt, meanAt := 0, p.head.Logits()
	for _, f := range p.spec.Action {
		name, size := p.outputName(f), f.Size()
		if f.Kind == KindBox {
			action, t := boxToONNX(g, g.Columns(out, meanAt, size), quantities[:size])
			g.Output(name, action, t, size)
			quantities, meanAt = quantities[size:], meanAt+size
			continue
		}
		action := choicesToONNX(g, logits, logitAt, choices[:size])
		if f.Kind == KindDiscrete && size == 1 {
			g.Output(name, g.Op("Squeeze", action, onnx.Ints(g, 1)), onnx.Int64)
		} else {
			g.Output(name, action, onnx.Int64, size)
		}
		choices, logitAt = choices[size:], logitAt+countChoices([]Field{f})
	}
	var names []string
	for _, e := range p.observations {
		names = append(names, e.Name())
	}
	list, _ := json.Marshal(names) // strings cannot fail
	g.Describe("observation", string(list))
	return g.Write(w)
}

// outputName is "action" for a lone field, unless that is a Gymnasium Dict or
// Tuple of one. The bridge gives any other lone field the name "action".
func (p *Policy) outputName(f Field) string {
	if len(p.spec.Action) == 1 && (f.Name == "action" || !strings.HasPrefix(p.spec.Name, "gym:")) {
		return "action"
	}
	return "action." + f.Name
}

// networkToONNX is the normaliser and the layers.
func (p *Policy) networkToONNX(g *onnx.Graph, obs onnx.Value) (y onnx.Value) {
	rest, widths := p.actor.Pack(p.actor.Params), p.actor.Widths()
	for i, out := range widths[1:] {
		in := widths[i]
		weights := make([]float32, in*out) // a row for each input
		for at, weight := range rest[:in*out] {
			weights[at%in*out+at/in] = weight
		}
		bias := onnx.Constant(g, rest[in*out:][:out])
		if rest = rest[in*out+out:]; i == 0 {
			y = p.inputToONNX(g, obs, weights, bias, out)
		} else {
			y = g.Op("Gemm", g.Op("Tanh", y), onnx.Constant(g, weights, in, out), bias)
		}
	}
	return y
}

// inputToONNX is Normaliser.Encode and the first layer. As there, the mean is
// taken off in float64, and a choice picks one row of weights.
func (p *Policy) inputToONNX(g *onnx.Graph, obs onnx.Value, weights []float32, bias onnx.Value, out int) onnx.Value {
	n, y := p.normaliser, bias
	dense := len(n.DenseAt)
	if dense > 0 {
		x := obs
		if dense < len(p.observations) {
			x = g.Pick(obs, n.DenseAt)
		}
		x = g.Op("Mul", g.Op("Sub", x, onnx.Constant(g, n.Mean)), onnx.Constant(g, n.Scale))
		x = g.Cast(g.Clamp(x, []float64{-learn.Clip}, []float64{learn.Clip}), onnx.Float32)
		y = g.Op("Gemm", x, onnx.Constant(g, weights[:dense*out], dense, out), bias)
	}
	if len(n.Categories) == 0 {
		return y
	}
	var columns []int
	var offsets []int64
	rows := 0
	for _, c := range n.Categories {
		columns, offsets = append(columns, c.At), append(offsets, int64(rows)-int64(c.First))
		rows += c.Count
	}
	hot := g.Op("Add", g.Cast(g.Pick(obs, columns), onnx.Int64), onnx.Constant(g, offsets))
	picked := g.Op("Gather", onnx.Constant(g, weights[dense*out:], rows, out), hot)
	return g.Op("Add", y, g.OpWith("ReduceSum", []onnx.Value{picked, onnx.Ints(g, 1)}, onnx.Attr{Name: "keepdims"}))
}

// choicesToONNX takes the best value of each element, whose logits start at
// column at. Neighbours with equally many values share one ArgMax.
func choicesToONNX(g *onnx.Graph, logits onnx.Value, at int, elements []Element) onnx.Value {
	var parts []onnx.Value
	var starts []int64
	for len(elements) > 0 {
		n, run := elements[0].Choices(), 0
		for ; run < len(elements) && elements[run].Choices() == n; run++ {
			starts = append(starts, int64(elements[run].Low))
		}
		const sameBatch = 0
		grid := g.Op("Reshape", g.Columns(logits, at, run*n), onnx.Ints(g, sameBatch, run, n))
		parts = append(parts, g.OpWith("ArgMax", []onnx.Value{grid}, onnx.Attr{Name: "axis", Value: 2}, onnx.Attr{Name: "keepdims"}))
		elements, at = elements[run:], at+run*n
	}
	return g.Op("Add", g.OpWith("Concat", parts, onnx.Attr{Name: "axis", Value: 1}), onnx.Constant(g, starts))
}

// boxToONNX is layout.decode for one Box. The bounds are first moved inward to
// values of the output's type, so that converting to it cannot cross them.
func boxToONNX(g *onnx.Graph, means onnx.Value, ranges []actionRange) (onnx.Value, onnx.Type) {
	t := onnx.Float32
	if ranges[0].integer {
		t = onnx.Int64
	} else if slices.ContainsFunc(ranges, actionRange.needsFloat64) {
		t = onnx.Float64
	}
	var centre, half, low, high []float64
	for _, r := range ranges {
		centre, half = append(centre, r.centre), append(half, r.half)
		low, high = append(low, -roundDown(-r.low, t)), append(high, roundDown(r.high, t))
	}
	x := g.Op("Add", g.Op("Mul", g.Cast(means, onnx.Float64), onnx.Constant(g, half)), onnx.Constant(g, centre))
	if t == onnx.Int64 {
		x = g.Op("Round", x) // halves go to even
	}
	return g.Cast(g.Clamp(x, low, high), t), t
}

// needsFloat64 reports whether float32, which most environments want, would be
// too coarse for the range: its steps must be well below 1e-4 of it.
func (r actionRange) needsFloat64() bool {
	if r.half == 0 {
		return float64(float32(r.centre)) != r.centre
	}
	return math.Abs(r.centre) > 1000*r.half || r.half < 1e-30
}

// roundDown returns the greatest value of a type that is not above x.
func roundDown(x float64, t onnx.Type) float64 {
	switch t {
	case onnx.Int64:
		return min(x, math.Nextafter(1<<63, 0))
	case onnx.Float32:
		near := float32(min(x, math.MaxFloat32))
		if float64(near) > x {
			near = math.Nextafter32(near, -math.MaxFloat32)
		}
		return float64(near)
	}
	return x
}
