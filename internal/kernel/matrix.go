package kernel

// A Matrix is a view of rows that start Stride values apart. With a Stride of
// 0 every row is the same.
type Matrix struct {
	Data   []float32
	Stride int
}

// NewMatrix allocates rows that are padded to whole blocks.
func NewMatrix(rows, columns int) Matrix {
	return Matrix{make([]float32, rows*Pad(columns)), Pad(columns)}
}

// Row is row i, with its padding.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride : (i+1)*m.Stride] }

// From is the view that starts at row i.
func (m Matrix) From(i int) Matrix { return Matrix{m.Data[i*m.Stride:], m.Stride} }

// first returns the address of a matrix, having checked that it is large enough.
func (m Matrix) first(rows, columns int) *float32 {
	_ = m.Data[(rows-1)*m.Stride+columns-1]
	return &m.Data[0]
}

// Mul sets c = start + a·b, where a is m × k and b is k × n. The start may be c
// itself, a bias with Stride 0, or the zero Matrix.
func Mul(c, start, a, b Matrix, m, n, k int) { product(c, start, a.Data, a.Stride, 1, b, m, n, k) }

// MulTransposed is Mul with aᵀ, so a is k × m.
func MulTransposed(c, start, a, b Matrix, m, n, k int) {
	product(c, start, a.Data, 1, a.Stride, b, m, n, k)
}

// Repeat sets each of m rows of c to x.
func Repeat(c Matrix, x []float32, m int) { Mul(c, Matrix{Data: x}, Matrix{}, Matrix{}, m, len(x), 0) }

// panelValues is how much of b is used at a time, so that it stays in L2.
const panelValues = 1 << 16

func product(c, start Matrix, a []float32, aRow, aColumn int, b Matrix, m, n, k int) {
	if m == 0 || n == 0 {
		return
	}
	for k*n > panelValues && k > 64 {
		depth := max(panelValues/n, 64)
		product(c, start, a, aRow, aColumn, b, m, n, depth)
		start, a, b, k = c, a[depth*aColumn:], b.From(depth), k-depth
	}
	done := whole(n)
	if done > 0 {
		var startAt, aAt, bAt *float32
		if start.Data != nil {
			startAt = start.first(m, n)
		}
		if k > 0 {
			_ = a[(m-1)*aRow+(k-1)*aColumn]
			aAt, bAt = &a[0], b.first(k, n)
		}
		simd.product(c.first(m, n), startAt, aAt, bAt, 4*c.Stride, 4*start.Stride, 4*aRow, 4*aColumn, 4*b.Stride, m, done, k)
	}
	for i := 0; i < m && done < n; i++ {
		sums := c.Data[i*c.Stride:][done:n]
		if start.Data != nil {
			copy(sums, start.Data[i*start.Stride+done:])
		} else {
			clear(sums)
		}
		for l := range k {
			Axpy(sums, a[i*aRow+l*aColumn], b.Data[l*b.Stride+done:])
		}
	}
}

// MulRow sets y = start + x·w. It finishes sooner than Mul does with one row,
// and rounds differently.
func MulRow(y, start, x []float32, w Matrix) {
	if n := len(y); whole(n) == n && n > 0 && len(x) > 0 {
		simd.rowProduct(&y[0], &start[:n][0], &x[0], w.first(len(x), n), 4*w.Stride, n, len(x))
		return
	}
	Mul(Matrix{y, 0}, Matrix{start, 0}, Matrix{x, 0}, w, 1, len(y), len(x))
}

// thin is the most columns for which one pass of Dots each beats a padded Mul.
const thin = 4

// Thin reports whether MulEither reads only bT for this many columns.
func Thin(n int) bool { return n <= thin }

// MulEither sets c = bias + a·b, reading whichever of b and its transpose is
// faster. All three are padded, and the bias may be nil.
func MulEither(c Matrix, bias []float32, a, b, bT Matrix, m, n int) {
	if !Thin(n) {
		Mul(c, Matrix{Data: bias}, a, b, m, Pad(n), bT.Stride)
		return
	}
	for j := range n {
		Dots(Matrix{c.Data[j:], c.Stride}, a, m, bT.Row(j))
		for i := 0; i < m && bias != nil; i++ {
			c.Data[i*c.Stride+j] += bias[j]
		}
	}
}

// SquaredNorm is x·x. It leaves a copy in scratch, which keeps the call off the heap.
func SquaredNorm(x []float32, scratch *[1]float32) float64 {
	Dots(Matrix{scratch[:], 1}, Matrix{x, 0}, 1, x)
	return float64(scratch[0])
}

// Dots sets the first column of y to a·x, for m rows of a.
func Dots(y, a Matrix, m int, x []float32) { rowDots(y, a, nil, m, x) }

// RowDots sets y[i] to the product of x with row rows[i] of a.
func RowDots(y []float32, a Matrix, rows []int32, x []float32) {
	rowDots(Matrix{y, 1}, a, rows, len(rows), x)
}

func rowDots(y, a Matrix, rows []int32, m int, x []float32) {
	if m == 0 {
		return
	}
	done := whole(len(x))
	if done > 0 {
		var rowsAt *int32
		height := m
		if rows != nil {
			rowsAt, height = &rows[0], reach(rows)
		}
		simd.rowDots(y.first(m, 1), a.first(height, done), &x[0], rowsAt, 4*y.Stride, 4*a.Stride, m, done)
	}
	for i := 0; i < m && (done < len(x) || done == 0); i++ {
		row, sum := i, float32(0)
		if rows != nil {
			row = int(rows[i])
		}
		if done > 0 {
			sum = y.Data[i*y.Stride]
		}
		for j := done; j < len(x); j++ {
			sum += a.Data[row*a.Stride+j] * x[j]
		}
		y.Data[i*y.Stride] = sum
	}
}

// RowSum sets y to the sum of weights[i] times row rows[i] of a.
func RowSum(y []float32, a Matrix, rows []int32, weights []float32) {
	done := 0
	if weights = weights[:len(rows)]; len(rows) > 0 {
		done = whole(len(y))
	}
	if done > 0 {
		simd.rowSum(&y[0], a.first(reach(rows), done), &weights[0], &rows[0], 4*a.Stride, len(rows), done)
	}
	clear(y[done:])
	for i := 0; i < len(rows) && done < len(y); i++ {
		Axpy(y[done:], weights[i], a.Data[int(rows[i])*a.Stride+done:])
	}
}

// reach is the height that a matrix needs for these rows. A negative index
// comes out as huge, so the assembly is never sent outside the matrix.
func reach(rows []int32) int {
	var highest uint32
	for _, row := range rows {
		highest = max(highest, uint32(row))
	}
	return int(highest) + 1
}

// Transpose sets dst, which is n × m, to the transpose of src.
func Transpose(dst, src Matrix, m, n int) {
	rows, columns := whole(m), whole(n)
	if rows > 0 && columns > 0 {
		simd.transpose(dst.first(n, m), src.first(m, n), 4*dst.Stride, 4*src.Stride, rows, columns)
	}
	for i := range m {
		j := 0
		if i < rows {
			j = columns
		}
		for ; j < n; j++ {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}
