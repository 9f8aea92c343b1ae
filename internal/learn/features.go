package learn

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/nn"
	"github.com/hba2c/hba2c/internal/pool"
)

// featureRows is how many rows of features are made at a time, to stay in L1.
const featureRows = 16

// features are the critic's: φ_j = cos(W_j·(x ⊙ e^s) + b_j)/√D, so ‖φ‖ ≤ 1.
// W and b are random and fixed. Only s, one number for each field, is learned.
type features struct {
	shape     nn.InputShape
	size      int           // D
	w, denseT kernel.Matrix // a row for each input, and the transpose of the dense rows
	phase     []float32     // b
	logScale  []float32     // s
	scale     []float32     // e^s

	threads *pool.Pool
	scratch []featureScratch // for each share
	rows    []int32
	frame   *Frame
	fillJob pool.Job

	sensitivity
}

type featureScratch struct {
	in          nn.Input
	sin, slopes kernel.Matrix
	slope       [1]float32
}

// newFeatures draws W_j from N(0, bandwidth(j)² I).
func newFeatures(shape nn.InputShape, size, rows int, bandwidth func(j int) float64, rng *rand.Rand, threads *pool.Pool) *features {
	c := &features{
		shape: shape, size: size, threads: threads, rows: Count(rows),
		w: kernel.NewMatrix(shape.Width(), size), denseT: kernel.NewMatrix(kernel.Pad(size), shape.Dense),
		phase: padded(size), logScale: padded(shape.Fields()), scale: padded(shape.Fields()),
	}
	spread := make([]float64, size)
	for j := range spread {
		spread[j], c.phase[j] = bandwidth(j), float32(2*math.Pi*rng.Float64())
	}
	for i := range shape.Width() {
		for j, s := range spread {
			c.w.Row(i)[j] = float32(s * rng.NormFloat64())
		}
	}
	for range threads.Threads() {
		c.scratch = append(c.scratch, featureScratch{
			in: nn.NewInput(shape, featureRows), sin: kernel.NewMatrix(featureRows, size), slopes: kernel.NewMatrix(featureRows, shape.Dense),
		})
	}
	c.fillJob = c.fillBlock
	c.initSensitivity()
	c.refresh()
	return c
}

// refresh derives what follows from W and s.
func (c *features) refresh() {
	kernel.Transpose(c.denseT, c.w, c.shape.Dense, c.w.Stride)
	kernel.Exp(c.scale, c.logScale)
}

// fill sets the frame's Features from its Input.
func (c *features) fill(f *Frame) {
	c.frame = f
	c.threads.Run((f.Rows+featureRows-1)/featureRows, c.fillJob)
}

func (c *features) fillBlock(block, share int) {
	f, from := c.frame, block*featureRows
	rows := c.rows[from:min(from+featureRows, f.Rows)]
	phi := f.Features.From(from)
	c.angles(phi, &c.scratch[share].in, rows)
	kernel.Cos(phi.Data[:len(rows)*phi.Stride], phi.Data, c.amplitude())
	for i := 0; i < len(rows) && c.size < phi.Stride; i++ {
		clear(phi.Row(i)[c.size:])
	}
}

func (c *features) amplitude() float32 { return float32(1 / math.Sqrt(float64(c.size))) }

// angles sets z to W·(x ⊙ e^s) + b for rows of the frame, and leaves x ⊙ e^s in scaled.
func (c *features) angles(z kernel.Matrix, scaled *nn.Input, rows []int32) {
	scaled.Gather(&c.frame.Input, rows)
	for i := range rows {
		kernel.Times(scaled.Dense.Row(i), c.scale)
	}
	scaled.Mul(z, c.phase, c.w, c.scale[c.shape.Dense:], len(rows))
}
