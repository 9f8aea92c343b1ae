// Package kernel is the float32 arithmetic of training and inference.
//
// Each function hands whole blocks of 16 columns to assembly, and the rest to
// the plain Go loop beside it, its twin. On a processor with no assembly the
// twin does it all. The two round differently, so code that must give the same
// bits however its work is divided pads its sizes with [Pad].
package kernel

//go:generate go -C _asm run .

// Block is the number of values that the assembly takes at a time.
const Block = 16

// Pad rounds n up to whole blocks.
func Pad(n int) int { return (n + Block - 1) &^ (Block - 1) }

// routines is one instruction set's assembly. Strides are in bytes.
type routines struct {
	name       string
	product    func(c, start, a, b *float32, cRow, startRow, aRow, aColumn, bRow, m, n, k int)
	rowProduct func(y, start, x, w *float32, wRow, n, k int)
	rowDots    func(y, a, x *float32, rows *int32, yStep, aRow, m, n int)
	rowSum     func(y, a, weights *float32, rows *int32, aRow, m, n int)
	transpose  func(dst, src *float32, dstRow, srcRow, m, n int)
	tanh       func(dst, src *float32, n int)
	tanhGrad   func(dst, src *float32, n int)
	times      func(dst, src *float32, n int)
	exp        func(dst, src *float32, n int)
	softmax    func(logP, p, entropy *float32, row, m, n int, negligible float32)
	wave       func(dst, src *float32, n int, phase, scale float32)
	mix        func(dst, src *float32, n int, keep, scale float32)
	adam       func(w, grad, m, v *float32, n int, beta1, beta2, gain1, gain2, rate, epsilon float32)
	peak       func(n int)
}

// simd is the fastest set that this processor runs, or nil.
var simd = append(supported(), nil)[0]

// Name names the instruction set in use.
func Name() string {
	if simd == nil {
		return "Go"
	}
	return simd.name
}

// Peak does n multiply-adds that touch no memory, for a benchmark to time. It
// reports false where there is no assembly.
func Peak(n int) bool {
	if simd != nil {
		simd.peak(n)
	}
	return simd != nil
}

// whole is how many of n values the assembly takes.
func whole(n int) int {
	if simd == nil {
		return 0
	}
	return n &^ (Block - 1)
}
