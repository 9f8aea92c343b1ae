package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/pool"
)

// sensitivityParts is how many pieces the sums are made in, whatever the
// number of threads, so that they always round the same way.
const sensitivityParts = 8

// sensitivity holds how V depends on each field of the input.
type sensitivity struct {
	// influence is a moving mean of (∂V/∂x)², where x is in standard deviations.
	influence []float64
	// gradient is Σ residual·∂V/∂s over the rows last measured.
	gradient []float32

	measured   []int32
	weights    []float32
	residual   []float32
	parts      [sensitivityParts]struct{ gradient, squares []float64 }
	measureJob pool.Job
}

func (c *features) initSensitivity() {
	fields := c.shape.Fields()
	c.influence, c.gradient = make([]float64, fields), padded(fields)
	for i := range c.parts {
		c.parts[i].gradient, c.parts[i].squares = make([]float64, kernel.Pad(fields)), make([]float64, kernel.Pad(fields))
	}
	c.measureJob = c.measurePart
}

// measure updates influence and gradient from rows of the frame last filled.
// The residual is indexed by row.
func (c *features) measure(w []float32, rows []int32, residual []float32) {
	c.weights, c.measured, c.residual = w, rows, residual
	c.threads.Run(sensitivityParts, c.measureJob)
	for field := range c.influence {
		var gradient, squares float64
		for i := range c.parts {
			gradient += c.parts[i].gradient[field]
			squares += c.parts[i].squares[field]
		}
		scale := float64(c.scale[field])
		c.gradient[field] = float32(gradient)
		c.influence[field] += 0.1 * (squares*scale*scale/float64(len(rows)) - c.influence[field])
	}
}

func (c *features) measurePart(part, share int) {
	s, sums, dense := &c.scratch[share], &c.parts[part], c.shape.Dense
	clear(sums.gradient)
	clear(sums.squares)
	mine := c.measured[part*len(c.measured)/sensitivityParts : (part+1)*len(c.measured)/sensitivityParts]
	for len(mine) > 0 {
		rows := mine[:min(featureRows, len(mine))]
		mine = mine[len(rows):]
		// ∂V/∂z_j = −w_j sin(z_j)/√D, and z is linear in the scaled input.
		c.angles(s.sin, &s.in, rows)
		kernel.Sin(s.sin.Data[:len(rows)*s.sin.Stride], s.sin.Data, -c.amplitude())
		for i := range rows {
			kernel.Times(s.sin.Row(i), c.weights)
		}
		kernel.MulEither(s.slopes, nil, s.sin, c.denseT, c.w, len(rows), dense)
		for i, row := range rows {
			residual := float64(c.residual[row])
			add := func(field int, slope, scaled float32) {
				sums.gradient[field] += residual * float64(slope) * float64(scaled)
				sums.squares[field] += float64(slope) * float64(slope)
			}
			slopes := s.slopes.Row(i)
			for field, scaled := range s.in.Dense.Row(i) {
				add(field, slopes[field], scaled)
			}
			for j, hot := range s.in.HotRow(i) {
				kernel.Dots(kernel.Matrix{Data: s.slope[:], Stride: 1}, c.w.From(int(hot)), 1, s.sin.Row(i))
				add(dense+j, s.slope[0], c.scale[dense+j])
			}
		}
	}
}

// Influence is, for each entry of the observation, the root mean square change
// in V for one standard deviation of it, or for the value of a category.
func (l *Learner) Influence() []float64 {
	influence := make([]float64, len(l.features.influence))
	for field, at := range l.Normaliser.DenseAt {
		if l.Normaliser.Scale[field] != 0 {
			influence[at] = math.Sqrt(l.features.influence[field])
		}
	}
	for i, c := range l.Normaliser.Categories {
		influence[c.At] = math.Sqrt(l.features.influence[len(l.Normaliser.DenseAt)+i])
	}
	return influence
}
