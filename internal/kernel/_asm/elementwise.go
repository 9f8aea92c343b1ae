package main

import "math"

// tanh is x·P(x²)/Q(x²), a minimax fit on ±8, beyond which float32 sees ±1.
func tanh(b *builder) {
	numerator := b.polynomial(1.52924469e-08, 2.19391144e-05, 0.00357431273, 0.134467948)
	denominator := b.polynomial(8.54768873e-07, 0.000341571763, 0.0261748016, 0.467801241)
	one, low, high := b.newConstant(1), b.newConstant(-8), b.newConstant(8)
	b.eachVector(func(p ...mem) {
		x, square := b.loaded(p[1]), b.newVec()
		b.binary(opMax, x, low, x)
		b.binary(opMin, x, high, x)
		b.binary(opMul, square, x, x)
		above, below := numerator(square), denominator(square)
		b.horner(above, square, one)
		b.horner(below, square, one)
		b.binary(opMul, x, x, above)
		b.binary(opDiv, x, x, below)
		b.store(p[0], x)
	}, "dst", "src")
}

// tanhGrad multiplies a gradient by 1 − h².
func tanhGrad(b *builder) {
	b.eachVector(func(p ...mem) {
		grad, h := b.loaded(p[0]), b.loaded(p[1])
		b.binary(opMul, h, h, h)
		b.mulSub(grad, grad, h)
		b.store(p[0], grad)
	}, "dst", "src")
}

// times multiplies dst by src.
func times(b *builder) {
	b.eachVector(func(p ...mem) {
		y := b.loaded(p[0])
		b.binary(opMul, y, y, b.loaded(p[1]))
		b.store(p[0], y)
	}, "dst", "src")
}

// exponential loads its constants, and returns a function that replaces x by e^x.
// That is 2^k·e^r with |r| ≤ ln 2/2, by Taylor's series. x must be at most 80,
// and is raised to −80, so that the result is a normal number.
func (b *builder) exponential() func(x vec) {
	series := b.polynomial(1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1)
	low, log2e, ln2 := b.newConstant(-80), b.newConstant(math.Log2E), b.newConstant(math.Ln2)
	return func(x vec) {
		k := b.newVec()
		b.binary(opMax, x, low, x)
		b.binary(opMul, k, x, log2e)
		b.unary(opRound, k, k)
		b.mulSub(x, k, ln2)
		y := series(x)
		b.unary(opToInt, k, k)
		b.unary(opToExponent, k, k)
		b.binary(opAddInt, x, y, k)
	}
}

func exp(b *builder) {
	raise, high := b.exponential(), b.newConstant(80)
	b.eachVector(func(p ...mem) {
		x := b.loaded(p[1])
		b.binary(opMin, x, high, x)
		raise(x)
		b.store(p[0], x)
	}, "dst", "src")
}

// log replaces x = 2^k·m, with m in [√½, √2), by k·ln 2 + 2·atanh((m − 1)/(m + 1)).
func (b *builder) log(x vec) {
	series := b.polynomial(2.0/7, 2.0/5, 2.0/3, 2)
	rootHalf, one, ln2 := b.newConstant(math.Sqrt2/2), b.newConstant(1), b.newConstant(math.Ln2)
	k, t := b.newVec(), b.newVec()
	b.binary(opSubInt, k, x, rootHalf)
	b.unary(opFromExponent, k, k)
	b.unary(opToExponent, t, k)
	b.binary(opSubInt, x, x, t)
	b.binary(opAdd, t, x, one)
	b.binary(opSub, x, x, one)
	b.binary(opDiv, x, x, t)
	b.binary(opMul, t, x, x)
	b.binary(opMul, x, x, series(t))
	b.unary(opToFloat, k, k)
	b.mulAdd(x, k, ln2)
}

// wave is scale·cos(x + 2π·phase). Counting in turns makes the range reduction
// one subtraction, and the rest is a Chebyshev fit on half a turn either side.
func wave(b *builder) {
	fit := b.polynomial(-21.0654294, 58.7869408, -85.2708436, 64.9285878, -19.7389782, 0.9999992)
	turns, phase, scale := b.newConstant(0.5/math.Pi), b.vecArg("phase"), b.vecArg("scale")
	b.eachVector(func(p ...mem) {
		x, whole := b.loaded(p[1]), b.newVec()
		b.horner(x, turns, phase)
		b.unary(opRound, whole, x)
		b.binary(opSub, x, x, whole)
		b.binary(opMul, x, x, x)
		b.binary(opMul, x, fit(x), scale)
		b.store(p[0], x)
	}, "dst", "src")
}

// mix is dst = keep·dst + scale·src.
func mix(b *builder) {
	keep, scale := b.vecArg("keep"), b.vecArg("scale")
	b.eachVector(func(p ...mem) {
		y := b.loaded(p[0])
		b.binary(opMul, y, y, keep)
		b.mulAdd(y, b.loaded(p[1]), scale)
		b.store(p[0], y)
	}, "dst", "src")
}

// adam is one step of Adam. Adding and removing tiny rounds a decayed moment to
// 0 before it is subnormal, where arithmetic can be a hundred times slower.
func adam(b *builder) {
	beta1, beta2, gain1, gain2 := b.vecArg("beta1"), b.vecArg("beta2"), b.vecArg("gain1"), b.vecArg("gain2")
	rate, epsilon, tiny := b.vecArg("rate"), b.vecArg("epsilon"), b.newConstant(1e-24)
	average := func(place mem, beta, gain, x vec) vec {
		moment := b.loaded(place)
		b.horner(moment, beta, tiny)
		b.mulAdd(moment, gain, x)
		b.binary(opSub, moment, moment, tiny)
		b.store(place, moment)
		return moment
	}
	b.eachVector(func(p ...mem) {
		w, g := b.loaded(p[0]), b.loaded(p[1])
		m := average(p[2], beta1, gain1, g)
		b.binary(opMul, g, g, g)
		v := average(p[3], beta2, gain2, g)
		b.unary(opSqrt, v, v)
		b.binary(opAdd, v, v, epsilon)
		b.binary(opDiv, m, m, v)
		b.mulAdd(w, m, rate)
		b.store(p[0], w)
	}, "w", "grad", "m", "v")
}
