package hba2c

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Kind says what a Field holds. The kinds are Gymnasium's fundamental spaces.
type Kind string

// The kinds of Field.
const (
	KindBox           Kind = "box"            // quantities
	KindDiscrete      Kind = "discrete"       // one choice among unordered values
	KindMultiDiscrete Kind = "multi_discrete" // several such choices
	KindMultiBinary   Kind = "multi_binary"   // switches, each 0 or 1
)

// A Field is one named part of an observation or an action, in the user's own
// units. Each of its elements takes one entry of the flat vector, in row-major
// order. A choice is its value, not a one-hot code.
type Field struct {
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	Shape []int  `json:"shape,omitempty"` // empty for a scalar
	// Low and High are inclusive, with one entry for each element or a single
	// one for all. Those of a Box may be infinite.
	Low  []float64 `json:"-"`
	High []float64 `json:"-"`
	// Integer marks a Box of whole numbers.
	Integer bool `json:"integer,omitempty"`
}

// Box is a real quantity from low to high, or an array of them if a shape is given.
func Box(name string, low, high float64, shape ...int) Field {
	return Field{Name: name, Kind: KindBox, Shape: shape, Low: []float64{low}, High: []float64{high}}
}

// IntegerBox is a Box of whole numbers. Unlike those of a Discrete they are
// ordered: what is learned about 7 carries over to 8.
func IntegerBox(name string, low, high float64, shape ...int) Field {
	f := Box(name, low, high, shape...)
	f.Integer = true
	return f
}

// Discrete is a choice among 0 … n-1.
func Discrete(name string, n int) Field { return DiscreteFrom(name, 0, n) }

// DiscreteFrom is a choice among start … start+n-1.
func DiscreteFrom(name string, start, n int) Field {
	return Field{Name: name, Kind: KindDiscrete, Low: []float64{float64(start)}, High: []float64{float64(start + n - 1)}}
}

// MultiDiscrete is one choice among 0 … n[i]-1 for each i.
func MultiDiscrete(name string, n ...int) Field {
	f := Field{Name: name, Kind: KindMultiDiscrete, Shape: []int{len(n)}, Low: []float64{0}}
	for _, choices := range n {
		f.High = append(f.High, float64(choices-1))
	}
	return f
}

// MultiBinary is a switch, or an array of them if a shape is given.
func MultiBinary(name string, shape ...int) Field {
	return Field{Name: name, Kind: KindMultiBinary, Shape: shape, Low: []float64{0}, High: []float64{1}}
}

// Group nests fields under a name, as Gymnasium's Dict and Tuple do: "level"
// in the group "tank" becomes "tank.level". The order is kept.
func Group(name string, fields ...Field) []Field {
	nested := make([]Field, len(fields))
	for i, f := range fields {
		f.Name = name + "." + f.Name
		nested[i] = f
	}
	return nested
}

// Size is the number of elements.
func (f Field) Size() int {
	size := 1
	for _, n := range f.Shape {
		size *= n
	}
	return size
}

// Bounds returns the least and the greatest value of element i.
func (f Field) Bounds(i int) (low, high float64) {
	return f.Low[min(i, len(f.Low)-1)], f.High[min(i, len(f.High)-1)]
}

// ElementName names element i: "speed", or "grid[2,0]".
func (f Field) ElementName(i int) string {
	if f.Size() == 1 {
		return f.Name
	}
	index := make([]string, len(f.Shape))
	for axis := len(f.Shape) - 1; axis >= 0; axis-- {
		index[axis] = strconv.Itoa(i % f.Shape[axis])
		i /= f.Shape[axis]
	}
	return f.Name + "[" + strings.Join(index, ",") + "]"
}

// String describes the field's values: "box[3] -1..1", or "discrete 0..4".
func (f Field) String() string {
	text := string(f.Kind)
	if f.Integer {
		text = "integer " + text
	}
	if len(f.Shape) > 0 {
		text += fmt.Sprint(f.Shape)
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range f.Low {
		low = min(low, v)
	}
	for _, v := range f.High {
		high = max(high, v)
	}
	return fmt.Sprintf("%s %.6g..%.6g", text, low, high)
}

func (f Field) validate() error {
	switch f.Kind {
	case KindBox, KindDiscrete, KindMultiDiscrete, KindMultiBinary:
	default:
		return fmt.Errorf("unknown kind %q: make fields with Box, Discrete and their like", f.Kind)
	}
	size := 1.0
	for _, n := range f.Shape {
		if n < 1 {
			return fmt.Errorf("shape %v has no elements", f.Shape)
		}
		size *= float64(n)
	}
	if size > MaxEntries {
		return fmt.Errorf("shape %v has %.0f entries, above the limit of %d", f.Shape, size, MaxEntries)
	}
	for _, bound := range [][]float64{f.Low, f.High} {
		if len(bound) != 1 && len(bound) != f.Size() {
			return fmt.Errorf("%d bounds for %d elements: give one for all, or one for each", len(bound), f.Size())
		}
	}
	for i := range max(len(f.Low), len(f.High)) {
		if err := f.validateBounds(f.Bounds(i)); err != nil {
			return err
		}
	}
	return nil
}

func (f Field) validateBounds(low, high float64) error {
	const exact = 1 << 53 // float64 holds every whole number up to here
	whole := low == math.Trunc(low) && high == math.Trunc(high)
	switch {
	case !(low <= high) || math.IsInf(low, 1) || math.IsInf(high, -1):
		return fmt.Errorf("no value lies in %g..%g", low, high)
	case f.Kind == KindMultiBinary && (low != 0 || high != 1):
		return fmt.Errorf("a switch is 0..1, not %g..%g", low, high)
	case (f.Integer || f.Kind != KindBox) && !whole:
		return fmt.Errorf("bounds %g..%g must be whole numbers", low, high)
	case f.Kind != KindBox && (low < -exact || high > exact):
		return fmt.Errorf("choices %g..%g must lie within ±2^53", low, high)
	}
	return nil
}
