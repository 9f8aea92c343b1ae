package learn

import (
	"math"
	"slices"

	"github.com/hba2c/hba2c/internal/nn"
)

// Clip is the most standard deviations that a normalised value can be from its mean.
const Clip = 5

// A Category is an entry of the observation that is one of Count whole numbers
// from First on. It becomes a one-hot field, and is not normalised.
type Category struct {
	At, Count int
	First     float64
}

// A Normaliser turns raw observations into input. It is where float64 becomes
// float32, after the mean is taken off, so a large offset costs no precision.
type Normaliser struct {
	DenseAt    []int // the entries that are quantities
	Categories []Category
	// For each quantity, x = (o − Mean)·Scale. Scale is 0 while it is constant.
	Mean, Scale []float64
}

// NewNormaliser maps every quantity to 0, until it is given statistics.
func NewNormaliser(denseAt []int, categories []Category) *Normaliser {
	return &Normaliser{denseAt, categories, make([]float64, len(denseAt)), make([]float64, len(denseAt))}
}

// Clone returns a copy with statistics of its own.
func (n *Normaliser) Clone() *Normaliser {
	return &Normaliser{n.DenseAt, n.Categories, slices.Clone(n.Mean), slices.Clone(n.Scale)}
}

// Shape is that of the input that it makes.
func (n *Normaliser) Shape() nn.InputShape {
	shape := nn.InputShape{Dense: len(n.DenseAt)}
	for _, c := range n.Categories {
		shape.Categories = append(shape.Categories, c.Count)
	}
	return shape
}

// Invalid returns an entry of obs that is not finite or not one of its
// category's values, or -1.
func (n *Normaliser) Invalid(obs []float64) int {
	for i, o := range obs {
		if !finite(o) {
			return i
		}
	}
	for _, c := range n.Categories {
		if o := obs[c.At]; o != math.Trunc(o) || o < c.First || o-c.First >= float64(c.Count) {
			return c.At
		}
	}
	return -1
}

// Encode writes a valid observation to row i of x.
func (n *Normaliser) Encode(x *nn.Input, i int, obs []float64) {
	dense := x.Dense.Row(i)
	at, mean, scale := n.DenseAt[:len(dense)], n.Mean[:len(dense)], n.Scale[:len(dense)]
	for j := range dense {
		v := (obs[at[j]] - mean[j]) * scale[j]
		if !(v*v <= Clip*Clip) {
			v = math.Copysign(Clip, v)
		}
		dense[j] = float32(v)
	}
	position := len(dense)
	for j, c := range n.Categories {
		x.HotRow(i)[j] = int32(position + int(obs[c.At]-c.First))
		position += c.Count
	}
}

// statistics are the running sums behind a Normaliser.
type statistics struct {
	count         float64
	deviations    []float64 // Σ (o − mean)²
	sums, squares []float64 // scratch
}

func newStatistics(size int) statistics {
	return statistics{0, make([]float64, size), make([]float64, size), make([]float64, size)}
}

// commit adds the observations of a frame's steps to n.
func (s *statistics) commit(n *Normaliser, f *Frame) {
	// Sums are taken about the mean so far, or an offset of 1e9 would drown the spread.
	for j, at := range n.DenseAt {
		if s.sums[j], s.squares[j] = 0, 0; s.count == 0 {
			n.Mean[j] = f.Obs[at]
		}
	}
	mean, sums, squares := n.Mean[:len(n.DenseAt)], s.sums[:len(n.DenseAt)], s.squares[:len(n.DenseAt)]
	for i := range f.Steps {
		obs := f.ObsRow(i)
		for j, at := range n.DenseAt {
			d := obs[at] - mean[j]
			sums[j] += d
			squares[j] += d * d
		}
	}
	s.count += float64(f.Steps)
	for j, sum := range sums {
		s.deviations[j] += squares[j] - sum*sum/s.count
		mean[j] += sum / s.count
		// The floor is relative, so a field of size 1e-6 is seen and rounding noise is not.
		n.Scale[j] = 0
		if std := math.Sqrt(s.deviations[j] / s.count); std > 1e-14*math.Abs(mean[j]) && finite(1/std) {
			n.Scale[j] = 1 / std
		}
	}
}
