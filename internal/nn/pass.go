package nn

import "github.com/hba2c/hba2c/internal/kernel"

// A Pass is one goroutine's space for running networks of one shape.
type Pass struct {
	// In is filled by the caller before Forward.
	In      Input
	outputs []kernel.Matrix // of each layer
	grads   []kernel.Matrix // with respect to each layer's output, before its tanh
	rows    int
}

// NewPass makes room for that many rows at a time.
func NewPass(s Shape, rows int) *Pass {
	p := &Pass{In: NewInput(s.Input, rows), rows: rows}
	for _, width := range s.Widths()[1:] {
		p.outputs = append(p.outputs, kernel.NewMatrix(rows, width))
	}
	return p
}

// Forward returns the outputs for the first rows of p.In.
func (n *Net) Forward(p *Pass, rows int) kernel.Matrix {
	y := p.outputs[0]
	p.In.Mul(y, n.layers[0].biasIn(n.Params), n.layers[0].w, nil, rows)
	for i := 1; i < len(n.layers); i++ {
		l, h := &n.layers[i], y
		kernel.Tanh(h.Data[:rows*h.Stride], h.Data)
		if y = p.outputs[i]; l.flipped {
			kernel.MulEither(y, l.biasIn(n.Params), h, l.w, l.wT, rows, l.out)
		} else {
			kernel.Mul(y, kernel.Matrix{Data: l.biasIn(n.Params)}, h, l.w, rows, y.Stride, l.in)
		}
	}
	return y
}

// ForwardOne is Forward for one row, arranged to finish soonest. It rounds
// differently, so training, whose rows are shared among threads, does not use it.
func (n *Net) ForwardOne(p *Pass) kernel.Matrix {
	x := p.In.Dense.Row(0)
	for i := range n.layers {
		l, y := &n.layers[i], p.outputs[i].Row(0)
		switch bias := l.biasIn(n.Params); {
		case i == 0 && p.In.OneHots > 0:
			p.In.Mul(p.outputs[0], bias, l.w, nil, 1)
		case l.flipped && kernel.Thin(l.out):
			kernel.Dots(kernel.Matrix{Data: y, Stride: 1}, l.wT, l.out, x)
			for j, b := range bias[:l.out] {
				y[j] += b
			}
		default:
			kernel.MulRow(y, bias, x[:l.in], l.w)
		}
		if x = y; i < len(n.Hidden) {
			kernel.Tanh(y, y)
		}
	}
	return p.outputs[len(n.Hidden)]
}

// OutputGradient is where the caller writes, before Backward, the gradient
// with respect to the outputs. Its padding must stay 0.
func (p *Pass) OutputGradient() kernel.Matrix {
	for len(p.grads) < len(p.outputs) { // made late, since inference needs none
		p.grads = append(p.grads, kernel.NewMatrix(p.rows, p.outputs[len(p.grads)].Stride))
	}
	return p.grads[len(p.grads)-1]
}

// ones is a column of them, of any height.
var ones = kernel.Matrix{Data: []float32{1}}

// Backward sets grad, which is laid out as Params, to the layers' gradient
// summed over the rows of the last Forward, or adds that to it.
func (n *Net) Backward(p *Pass, rows int, grad []float32, add bool) {
	for i := len(n.layers) - 1; i >= 0; i-- {
		l, dy := &n.layers[i], p.grads[i]
		if db := (kernel.Matrix{Data: l.biasIn(grad)}); !n.NoBias {
			kernel.MulTransposed(db, startFrom(db, add), ones, dy, 1, dy.Stride, rows)
		}
		dw := l.view(grad)
		if i == 0 {
			p.In.addGradient(dw, dy, rows, add)
			return
		}
		h, dh := p.outputs[i-1], p.grads[i-1]
		if l.flipped {
			kernel.MulTransposed(dw, startFrom(dw, add), dy, h, l.out, h.Stride, rows)
		} else {
			kernel.MulTransposed(dw, startFrom(dw, add), h, dy, l.in, dy.Stride, rows)
		}
		kernel.Mul(dh, kernel.Matrix{}, dy, l.wT, rows, dh.Stride, l.out)
		kernel.TanhGrad(dh.Data[:rows*dh.Stride], h.Data)
	}
}
