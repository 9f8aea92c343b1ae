package kernel

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still change it
		panic(err)
	}
	os.Exit(m.Run())
}

// A source draws sizes from rapid, which shrinks them, and values from a plain generator.
type source struct {
	*rapid.T
	rng *rand.Rand
}

func (s source) size(most int) int { return rapid.IntRange(0, most).Draw(s.T, "size") }

func (s source) values(n int, low, high float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = low + (high-low)*s.rng.Float32()
	}
	return x
}

// matrix has slack after each row, where a stray write would show.
func (s source) matrix(rows, columns int) Matrix {
	stride := columns + s.size(5)
	return Matrix{s.values(rows*stride+1, -1, 1), stride}
}

func (s source) rows(count, height int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = s.rng.Int32N(int32(height))
	}
	return rows
}

// A trial draws its inputs, and returns a call that runs the kernel on a copy of its output.
type trial func(s source) (out []float32, call func(out []float32))

func unary(f func(dst, src []float32), low, high float32) trial {
	return func(s source) ([]float32, func([]float32)) {
		n := s.size(200)
		src := s.values(n, low, high)
		return s.values(n+3, -1, 1), func(out []float32) { f(out[:n], src) }
	}
}

func multiplication(transposed bool) trial {
	return func(s source) ([]float32, func([]float32)) {
		m, n, k := s.size(20), s.size(300), s.size(400)
		a, mul := s.matrix(m, k), Mul
		if transposed {
			a, mul = s.matrix(k, m), MulTransposed
		}
		b, c, bias, mode := s.matrix(k, n), s.matrix(m, n), s.values(n, -1, 1), s.size(2)
		return c.Data, func(out []float32) {
			c := Matrix{out, c.Stride}
			mul(c, []Matrix{{}, {bias, 0}, c}[mode], a, b, m, n, k)
		}
	}
}

var trials = map[string]struct {
	tolerance float64
	trial
}{
	"Mul":           {1e-4, multiplication(false)},
	"MulTransposed": {1e-4, multiplication(true)},
	"Tanh":          {1e-6, unary(Tanh, -12, 12)},
	"TanhGrad":      {1e-6, unary(TanhGrad, -1, 1)},
	"Times":         {1e-6, unary(Times, -1, 1)},
	"Exp":           {1e-6, unary(Exp, -100, 100)},
	"Cos":           {2e-5, unary(func(dst, src []float32) { Cos(dst, src, 2) }, -40, 40)},
	"Sin":           {2e-5, unary(func(dst, src []float32) { Sin(dst, src, -1) }, -40, 40)},
	"Mix":           {1e-6, unary(func(dst, src []float32) { Mix(dst, 0.3, -2, src) }, -1, 1)},
	"Adam": {1e-5, func(s source) ([]float32, func([]float32)) {
		n := s.size(200)
		g := s.values(n, -1, 1)
		return s.values(3*n, 0.01, 1), func(out []float32) {
			Adam(out[:n], g, out[n:], out[2*n:], AdamStep{0.9, 0.99, 0.5, 0.1, 1e-8})
		}
	}},
	"Softmax": {1e-5, func(s source) ([]float32, func([]float32)) {
		m, n, spread := 1+s.size(40), s.size(70), float32(1+s.size(60))
		stride := n + s.size(5)
		return s.values(2*m*stride+n+1, -spread, spread), func(out []float32) {
			Softmax(Matrix{out, stride}, out[m*stride:], out[2*m*stride:][:n], m)
		}
	}},
	"MulRow": {1e-4, func(s source) ([]float32, func([]float32)) {
		n, k := Block*s.size(40)+s.size(1), s.size(70)
		w, x, start := s.matrix(k, n), s.values(k, -1, 1), s.values(n, -1, 1)
		return s.values(n+1, -1, 1), func(out []float32) { MulRow(out[:n], start, x, w) }
	}},
	"Dots": {1e-4, func(s source) ([]float32, func([]float32)) {
		m, n := s.size(20), s.size(300)
		a, x, y := s.matrix(m, n), s.values(n, -1, 1), s.matrix(m, 1)
		return y.Data, func(out []float32) { Dots(Matrix{out, y.Stride}, a, m, x) }
	}},
	"RowDots": {1e-4, func(s source) ([]float32, func([]float32)) {
		m, n := s.size(20), s.size(300)
		a, x, rows := s.matrix(9, n), s.values(n, -1, 1), s.rows(m, 9)
		return s.values(m+1, -1, 1), func(out []float32) { RowDots(out, a, rows, x) }
	}},
	"RowSum": {1e-5, func(s source) ([]float32, func([]float32)) {
		m, n := s.size(20), s.size(600)
		a, weights, rows := s.matrix(9, n), s.values(m, -1, 1), s.rows(m, 9)
		return s.values(n+1, -1, 1), func(out []float32) { RowSum(out[:n], a, rows, weights) }
	}},
	"Transpose": {0, func(s source) ([]float32, func([]float32)) {
		m, n := s.size(70), s.size(70)
		src, dst := s.matrix(m, n), s.matrix(n, m)
		return dst.Data, func(out []float32) { Transpose(Matrix{out, dst.Stride}, src, m, n) }
	}},
}

func with(set *routines, f func()) {
	defer func(was *routines) { simd = was }(simd)
	simd = set
	f()
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	if simd == nil {
		t.Skip("this processor runs only the twins")
	}
	for _, set := range supported() {
		for name, c := range trials {
			t.Run(set.name+"/"+name, rapid.MakeCheck(func(t *rapid.T) {
				got, call := c.trial(source{t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))})
				want := slices.Clone(got)
				with(set, func() { call(got) })
				with(nil, func() { call(want) })
				for i, w := range want {
					if !(math.Abs(float64(got[i]-w)) <= c.tolerance*max(1, math.Abs(float64(w)))) {
						t.Fatalf("element %d is %g, and the twin's is %g", i, got[i], w)
					}
				}
			}))
		}
	}
}

func TestTwinMultiplies(t *testing.T) {
	a, b := Matrix{[]float32{1, 2, 3, 4}, 2}, Matrix{[]float32{5, 6, 7, 8}, 2}
	c := Matrix{make([]float32, 4), 2}
	Mul(c, Matrix{[]float32{100, 200}, 0}, a, b, 2, 2, 2)
	MulTransposed(c, c, a, b, 2, 2, 2)
	if want := []float32{119 + 26, 222 + 30, 143 + 38, 250 + 44}; !slices.Equal(c.Data, want) {
		t.Errorf("got %v, want %v", c.Data, want)
	}
}

func TestNaNIsNotHidden(t *testing.T) {
	for _, set := range supported() {
		for name, f := range map[string]func(dst, src []float32){"Tanh": Tanh, "Exp": Exp} {
			x := make([]float32, Block)
			x[3] = float32(math.NaN())
			with(set, func() { f(x, x) })
			if !math.IsNaN(float64(x[3])) {
				t.Errorf("%s %s(NaN) = %g", set.name, name, x[3])
			}
		}
	}
}

func BenchmarkMul(b *testing.B) {
	for _, set := range supported() {
		for _, size := range [][3]int{{64, 64, 64}, {256, 64, 64}, {64, 256, 256}} {
			m, n, k := size[0], size[1], size[2]
			x, w, y := NewMatrix(m, k), NewMatrix(k, n), NewMatrix(m, n)
			b.Run(fmt.Sprint(set.name, size), func(b *testing.B) {
				with(set, func() {
					for b.Loop() {
						Mul(y, Matrix{}, x, w, m, n, k)
					}
				})
				b.ReportMetric(float64(2*m*n*k*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

func BenchmarkTanh(b *testing.B) {
	x := slices.Repeat([]float32{0.5}, 4096)
	y := make([]float32, len(x))
	for b.Loop() {
		Tanh(y, x)
	}
}
