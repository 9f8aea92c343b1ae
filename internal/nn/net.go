// Package nn is a multilayer perceptron with tanh units.
//
// All parameters lie in one vector, with every row padded to the kernels' block.
// Padding is 0 and gets no gradient, so an optimiser can treat the vector whole.
package nn

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
)

// Shape gives a network's sizes.
type Shape struct {
	Input   InputShape
	Hidden  []int
	Outputs int
	Extra   int  // parameters that follow the layers, and that no input affects
	NoBias  bool // keeps the biases at 0, so that a lone layer on a one-hot field is a table
}

// Widths lists the sizes of the input and of each layer's output.
func (s Shape) Widths() []int {
	return append(append([]int{s.Input.Width()}, s.Hidden...), s.Outputs)
}

// Size is the number of parameters, without padding.
func (s Shape) Size() int {
	size, widths := s.Extra, s.Widths()
	for i, out := range widths[1:] {
		size += (widths[i] + 1) * out
	}
	return size
}

// A Net is safe for concurrent use while its parameters do not change.
type Net struct {
	Shape
	// Params is the padded vector. Call Refresh after changing it.
	Params []float32
	layers []layer
	extra  int // offset in Params
}

type layer struct {
	in, out          int
	weights, bias    int  // offsets in a parameter vector
	flipped          bool // the vector holds wT, because out is often tiny
	w, wT            kernel.Matrix
	from, transposed kernel.Matrix // the one of them in Params, and its copy
}

// view is the layer's matrix in any vector laid out as Params.
func (l *layer) view(params []float32) kernel.Matrix {
	if l.flipped {
		return kernel.Matrix{Data: params[l.weights:l.bias], Stride: kernel.Pad(l.in)}
	}
	return kernel.Matrix{Data: params[l.weights:l.bias], Stride: kernel.Pad(l.out)}
}

func (l *layer) biasIn(params []float32) []float32 { return params[l.bias:][:kernel.Pad(l.out)] }

// New returns a network whose parameters are all 0.
func New(shape Shape) *Net {
	n, widths := &Net{Shape: shape}, shape.Widths()
	for i, out := range widths[1:] {
		l := layer{in: widths[i], out: out, weights: n.extra, flipped: i > 0 && i == len(shape.Hidden)}
		rows := kernel.Pad(l.in)
		if i == 0 { // never transposed, so never padded
			rows = l.in
		}
		if l.bias = l.weights + rows*kernel.Pad(out); l.flipped && kernel.Thin(out) {
			l.bias = l.weights + rows*out
		}
		n.extra = l.bias + kernel.Pad(out)
		n.layers = append(n.layers, l)
	}
	n.Params = make([]float32, n.extra+kernel.Pad(shape.Extra))
	for i := range n.layers {
		l := &n.layers[i]
		l.from = l.view(n.Params)
		switch {
		case i == 0 || l.flipped && kernel.Thin(l.out): // needs no copy
		case l.flipped:
			l.transposed = kernel.NewMatrix(kernel.Pad(l.in), l.out)
		default:
			l.transposed = kernel.NewMatrix(kernel.Pad(l.out), l.in)
		}
		if l.w, l.wT = l.from, l.transposed; l.flipped {
			l.w, l.wT = l.wT, l.w
		}
	}
	return n
}

// Clone returns an independent copy.
func (n *Net) Clone() *Net {
	clone := New(n.Shape)
	clone.SetParams(n.Params)
	return clone
}

// SetParams copies in a padded vector.
func (n *Net) SetParams(params []float32) {
	copy(n.Params, params)
	n.Refresh()
}

// Refresh brings the transposed copies of the weights up to date.
func (n *Net) Refresh() { n.RefreshPart(0, 1) }

// RefreshPart does one of that many parts of Refresh. The parts can run at once.
func (n *Net) RefreshPart(part, parts int) {
	for i := range n.layers {
		l := &n.layers[i]
		if l.transposed.Data == nil {
			continue
		}
		blocks := l.from.Stride / kernel.Block
		from, to := part*blocks/parts*kernel.Block, (part+1)*blocks/parts*kernel.Block
		columns := kernel.Matrix{Data: l.from.Data[from:], Stride: l.from.Stride}
		kernel.Transpose(l.transposed.From(from), columns, l.transposed.Stride, to-from)
	}
}

// ExtraIn is the padded extra parameters of any vector laid out as Params.
func (n *Net) ExtraIn(params []float32) []float32 { return params[n.extra:] }

// InputWeights is the weights that leave input i. They need no Refresh.
func (n *Net) InputWeights(i int) []float32 { return n.layers[0].w.Row(i) }

// Randomize draws weights from N(0, 1/fan-in), and shrinks the last layer's so
// that the first policy is close to uniform. Random first biases break the odd
// symmetry of tanh.
func (n *Net) Randomize(rng *rand.Rand) {
	const lastGain, firstBias = 0.01, 0.5
	packed := make([]float32, 0, n.Size())
	for i, l := range n.layers {
		fanIn, biasSize := l.in, 0.0
		if i == 0 {
			fanIn, biasSize = n.Input.Fields(), firstBias
		}
		size := 1 / math.Sqrt(float64(fanIn))
		if i == len(n.Hidden) {
			size, biasSize = size*lastGain, 0
		}
		for range l.in * l.out {
			packed = append(packed, float32(size*rng.NormFloat64()))
		}
		for range l.out {
			packed = append(packed, float32(biasSize*rng.NormFloat64()))
		}
	}
	n.Unpack(n.Params, append(packed, n.ExtraIn(n.Params)[:n.Extra]...))
	n.Refresh()
}

// Pack returns a padded vector in the portable order: each layer's
// weights[out][in] and bias[out], then the extra parameters.
func (n *Net) Pack(padded []float32) []float32 {
	packed := make([]float32, 0, n.Size())
	n.eachIndex(func(i int) { packed = append(packed, padded[i]) })
	return packed
}

// Unpack is the inverse of Pack.
func (n *Net) Unpack(padded, packed []float32) {
	n.eachIndex(func(i int) { padded[i], packed = packed[0], packed[1:] })
}

func (n *Net) eachIndex(visit func(int)) {
	for _, l := range n.layers {
		inStep, outStep := l.from.Stride, 1
		if l.flipped {
			inStep, outStep = outStep, inStep
		}
		for out := range l.out {
			for in := range l.in {
				visit(l.weights + in*inStep + out*outStep)
			}
		}
		for out := range l.out {
			visit(l.bias + out)
		}
	}
	for i := range n.Extra {
		visit(n.extra + i)
	}
}
