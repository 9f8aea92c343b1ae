package lab

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Number is written to JSON as null if it is not finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (x Number) MarshalJSON() ([]byte, error) {
	if !finite(float64(x)) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(x), 'g', -1, 64), nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func newTable(rows, columns int) [][]float64 {
	return slices.AppendSeq(make([][]float64, 0, rows), slices.Chunk(make([]float64, rows*columns), columns))
}

func normalTable(rng *rand.Rand, rows, columns int, scale float64) [][]float64 {
	table := newTable(rows, columns)
	for _, row := range table {
		for j := range row {
			row[j] = scale * rng.NormFloat64()
		}
	}
	return table
}

// TableNorm is the Euclidean norm of all of a table's entries.
func TableNorm(table [][]float64) float64 { return floats.Norm(slices.Concat(table...), 2) }

// TableDistance is the TableNorm of a − b.
func TableDistance(a, b [][]float64) float64 {
	return floats.Distance(slices.Concat(a...), slices.Concat(b...), 2)
}

func dense(table [][]float64) *mat.Dense {
	return mat.NewDense(len(table), len(table[0]), slices.Concat(table...))
}

// rowsOf shares a's memory.
func rowsOf(a *mat.Dense) [][]float64 {
	rows := make([][]float64, a.RawMatrix().Rows)
	for i := range rows {
		rows[i] = a.RawRowView(i)
	}
	return rows
}

func vector(x []float64) *mat.VecDense { return mat.NewVecDense(len(x), x) }

// times is a·x.
func times(a mat.Matrix, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(a, vector(x))
	return y.RawVector().Data
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func entrywise(x, y []float64) []float64 { return floats.MulTo(make([]float64, len(x)), x, y) }

// identityMinus is I − scale·a.
func identityMinus(scale float64, a *mat.Dense) *mat.Dense {
	var b mat.Dense
	b.Scale(-scale, a)
	for i, row := range rowsOf(&b) {
		row[i]++
	}
	return &b
}

// ErrSingular is the failure of a linear system that float64 cannot solve.
var ErrSingular = errors.New("singular in float64")

// A system is a factorised matrix that is known to be regular.
type system struct{ lu mat.LU }

func factorise(a mat.Matrix, name string) (*system, error) {
	s := new(system)
	if s.lu.Factorize(a); !(s.lu.Cond() < mat.ConditionTolerance) {
		return nil, fmt.Errorf("%s is %w", name, ErrSingular)
	}
	return s, nil
}

func (s *system) solve(b []float64, transposed bool) []float64 {
	var x mat.VecDense
	_ = s.lu.SolveVecTo(&x, transposed, vector(b)) // factorise has checked the condition
	return x.RawVector().Data
}

// orthonormalise makes x a unit vector at right angles to an orthonormal basis,
// and returns the length that it had left.
func orthonormalise(x []float64, basis [][]float64) float64 {
	for _, b := range basis {
		floats.AddScaled(x, -floats.Dot(x, b), b)
	}
	length := floats.Norm(x, 2)
	floats.Scale(1/length, x)
	return length
}

// SymmetricRange is the least and the greatest eigenvalue of (a + aᵀ)/2.
func SymmetricRange(a mat.Matrix) (least, greatest float64) {
	var sum mat.Dense
	sum.Add(a, a.T())
	n, _ := a.Dims()
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, sum.RawMatrix().Data), false) {
		return math.NaN(), math.NaN()
	}
	values := eigen.Values(nil)
	return values[0] / 2, values[n-1] / 2
}

// Eigenvalues is those of a square matrix, or one NaN if they cannot be found.
func Eigenvalues(a mat.Matrix) []complex128 {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) {
		return []complex128{complex(math.NaN(), 0)}
	}
	return eigen.Values(nil)
}

// largestEigenvalue is that of a positive semi-definite operator on vectors of
// length n, by Lanczos iteration.
func largestEigenvalue(n int, apply func([]float64) []float64) float64 {
	steps := min(n, 200)
	x := normalTable(rand.New(rand.NewPCG(1, 1)), 1, n, 1)[0]
	orthonormalise(x, nil)
	var basis [][]float64
	tridiagonal, largest := mat.NewDense(steps+1, steps+1, nil), 0.0
	for i := range steps {
		basis = append(basis, x)
		x = apply(x)
		tridiagonal.Set(i, i, floats.Dot(x, basis[i]))
		left := orthonormalise(x, basis)
		left *= orthonormalise(x, basis) // twice, or rounding undoes it
		tridiagonal.Set(i, i+1, left)
		tridiagonal.Set(i+1, i, left)
		before := largest
		if _, largest = SymmetricRange(tridiagonal.Slice(0, i+1, 0, i+1)); !(min(left, largest-before) > 1e-13*largest) {
			break
		}
	}
	return largest
}
