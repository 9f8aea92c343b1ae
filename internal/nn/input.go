package nn

import "github.com/hba2c/hba2c/internal/kernel"

// InputShape says what a row of input holds: some real values, then some
// one-hot fields.
type InputShape struct {
	Dense      int
	Categories []int // of each one-hot field
}

// Fields counts a one-hot field once, since only one of its entries is not 0.
func (s InputShape) Fields() int { return s.Dense + len(s.Categories) }

// Width is the length of a row with its one-hot fields written out.
func (s InputShape) Width() int {
	width := s.Dense
	for _, n := range s.Categories {
		width += n
	}
	return width
}

// An Input is rows of input. A one-hot field is stored as the position of its
// 1 in the written-out row, so it costs one row of weights however wide it is.
type Input struct {
	Dense   kernel.Matrix // not padded
	Hot     []int32
	OneHots int // entries of Hot in a row
}

// NewInput allocates rows of input.
func NewInput(s InputShape, rows int) Input {
	oneHots := len(s.Categories)
	return Input{kernel.Matrix{Data: make([]float32, rows*s.Dense), Stride: s.Dense}, make([]int32, rows*oneHots), oneHots}
}

// HotRow is the one-hot fields of row i.
func (x *Input) HotRow(i int) []int32 { return x.Hot[i*x.OneHots : (i+1)*x.OneHots] }

// Gather copies the listed rows of src to the first rows of x.
func (x *Input) Gather(src *Input, rows []int32) {
	gather(x.Dense.Data, src.Dense.Data, src.Dense.Stride, rows)
	gather(x.Hot, src.Hot, src.OneHots, rows)
}

func gather[T any](dst, src []T, width int, rows []int32) {
	if width == 0 {
		return
	}
	for i, row := range rows {
		copy(dst[i*width:(i+1)*width], src[int(row)*width:])
	}
}

// Mul sets the first rows of y to bias + x·w. The 1 of one-hot field f counts
// as hotScale[f], if that is not nil.
func (x *Input) Mul(y kernel.Matrix, bias []float32, w kernel.Matrix, hotScale []float32, rows int) {
	kernel.Mul(y, kernel.Matrix{Data: bias}, x.Dense, w, rows, w.Stride, x.Dense.Stride)
	for i := 0; i < rows && x.OneHots > 0; i++ {
		for f, hot := range x.HotRow(i) {
			scale := float32(1)
			if hotScale != nil {
				scale = hotScale[f]
			}
			kernel.Axpy(y.Row(i), scale, w.Row(int(hot)))
		}
	}
}

// addGradient sets dw to xᵀ·dy, or adds that to it.
func (x *Input) addGradient(dw, dy kernel.Matrix, rows int, add bool) {
	dense := x.Dense.Stride
	kernel.MulTransposed(dw, startFrom(dw, add), x.Dense, dy, dense, dw.Stride, rows)
	if !add {
		clear(dw.From(dense).Data)
	}
	for i := 0; i < rows && x.OneHots > 0; i++ {
		for _, hot := range x.HotRow(i) {
			kernel.Axpy(dw.Row(int(hot)), 1, dy.Row(i))
		}
	}
}

func startFrom(m kernel.Matrix, add bool) kernel.Matrix {
	if add {
		return m
	}
	return kernel.Matrix{}
}
