package learn

import (
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
)

// illegal is the logit of a masked value. It is far below any that weights under
// LargestWeight can give, and still finite when multiplied by a bonus's weight.
const illegal = -1e30

// softmax is the discrete part of a Distribution. Its matrices are turned on their
// side, with a column for each row, so that even two logits fill the kernels' vectors.
type softmax struct {
	columns       int       // the rows in hand, padded
	logP, p, grad []float32 // a row for each logit
	entropy       []float32 // a row for each choice
	pull          []float32 // one row
}

func newSoftmax(h *Head, rows int) softmax {
	matrix := func(height int) []float32 { return kernel.NewMatrix(height, rows).Data }
	logits := kernel.Pad(h.Logits())
	return softmax{logP: matrix(logits), p: matrix(logits), grad: matrix(logits), entropy: matrix(len(h.Choices)), pull: matrix(1)}
}

// block is n rows of one of the matrices, from row first on.
func (s *softmax) block(matrix []float32, first, n int) []float32 {
	return matrix[first*s.columns:][:n*s.columns]
}

func (s *softmax) view(block []float32) kernel.Matrix {
	return kernel.Matrix{Data: block, Stride: s.columns}
}

// legalLogits is row i's logits, with those of masked values made illegal.
func (d *Distribution) legalLogits(i int) []float32 {
	logits := d.out.Data[i*d.out.Stride:][:d.logits]
	if d.actions.Mask != nil {
		for j, legal := range d.actions.Mask[int(d.rows[i])*d.logits:][:d.logits] {
			if !legal {
				logits[j] = illegal
			}
		}
	}
	return logits
}

func (d *Distribution) findProbabilities() {
	for i := 0; i < len(d.rows) && d.actions.Mask != nil; i++ {
		d.legalLogits(i)
	}
	d.columns = kernel.Pad(len(d.rows))
	kernel.Transpose(d.view(d.logP), d.out, d.columns, kernel.Pad(d.logits))
	first := 0
	for c, n := range d.head.Choices {
		kernel.Softmax(d.view(d.block(d.logP, first, n)), d.block(d.p, first, n), d.block(d.entropy, c, 1), n)
		first += n
	}
}

func (d *Distribution) sampleChoices(rngs []*rand.Rand) {
	first := 0
	for c, n := range d.head.Choices {
		p := d.block(d.p, first, n)
		for i := range d.rows {
			// Rounding can leave some of the draw over, so keep the last possible value.
			choice, left := 0, rngs[i].Float32()
			for j := 0; j < n && left >= 0; j++ {
				if share := p[j*d.columns+i]; share > 0 {
					choice, left = j, left-share
				}
			}
			d.Choices(i)[c] = int32(choice)
		}
		first += n
	}
}

// chosen is where row i's value of choice c lies in that choice's block.
func (d *Distribution) chosen(i, c int) int {
	return int(d.actions.Choices[int(d.rows[i])*len(d.head.Choices)+c])*d.columns + i
}

func (d *Distribution) addChoiceLogProbs(logProbs []float32) {
	first := 0
	for c, n := range d.head.Choices {
		logP := d.block(d.logP, first, n)
		for i := range logProbs {
			logProbs[i] += logP[d.chosen(i, c)]
		}
		first += n
	}
}

// softmaxGradient differentiates weights[i]·log π plus the bonuses by the logits.
// For value j that is weight·(1 if j was chosen) − p_j (weight + bonus·(H + log p_j)).
func (d *Distribution) softmaxGradient(dOut kernel.Matrix, weights []float32, b Bonus, stats *Stats) {
	first := 0
	for c, n := range d.head.Choices {
		grad, logP, p, entropy := d.block(d.grad, first, n), d.block(d.logP, first, n), d.block(d.p, first, n), d.block(d.entropy, c, 1)
		copy(d.pull, entropy)
		kernel.Mix(d.pull[:d.columns], -b.Entropy, -1, weights)
		kernel.Repeat(d.view(grad), d.pull[:d.columns], n)
		kernel.Axpy(grad, -b.Entropy, logP)
		kernel.Times(grad, p)
		var total float32
		for i := range d.rows {
			grad[d.chosen(i, c)] += weights[i]
			total += entropy[i]
		}
		stats.Entropy += float64(total)
		if b.Barrier > 0 || b.Floor > 0 {
			d.keepAlive(grad, logP, p, n, b)
		}
		first += n
	}
	clear(d.block(d.grad, d.logits, kernel.Pad(d.logits)-d.logits))
	kernel.Transpose(dOut, d.view(d.grad), kernel.Pad(d.logits), d.columns)
}

// keepAlive adds to a choice's gradient a pull on the log-probability of each
// legal value. The entropy bonus cannot do this: its gradient vanishes with the
// probability, so a value once given up is never tried again.
func (d *Distribution) keepAlive(grad, logP, p []float32, n int, b Bonus) {
	// Against a standardised advantage of −A, p settles at floor·stiffness/(stiffness + A).
	const stiffness = 30
	floor := b.Floor / float32(n)
	for i := range d.rows {
		var legal, total float32
		for at := i; at < len(p); at += d.columns {
			if logP[at] != illegal {
				legal++
			}
		}
		lift := b.Barrier / legal
		for at := i; at < len(p); at += d.columns {
			if pull := lift + stiffness*max(floor-p[at], 0); logP[at] != illegal {
				grad[at], total = grad[at]+pull, total+pull
			}
		}
		for at := i; at < len(p); at += d.columns {
			grad[at] -= total * p[at]
		}
	}
}
