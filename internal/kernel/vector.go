package kernel

import "math"

// Tanh sets dst to tanh(src). Here and below, dst gives the length, and may be src.
func Tanh(dst, src []float32) {
	n := whole(len(dst))
	if src = src[:len(dst)]; n > 0 {
		simd.tanh(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(math.Tanh(float64(src[i])))
	}
}

// TanhGrad carries grad back through h = tanh(·).
func TanhGrad(grad, h []float32) {
	n := whole(len(grad))
	if h = h[:len(grad)]; n > 0 {
		simd.tanhGrad(&grad[0], &h[0], n)
	}
	for i := n; i < len(grad); i++ {
		grad[i] *= 1 - h[i]*h[i]
	}
}

// Times multiplies dst by src, element by element.
func Times(dst, src []float32) {
	n := whole(len(dst))
	if src = src[:len(dst)]; n > 0 {
		simd.times(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] *= src[i]
	}
}

// Exp sets dst to e^src, with src held to ±80.
func Exp(dst, src []float32) {
	n := whole(len(dst))
	if src = src[:len(dst)]; n > 0 {
		simd.exp(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(math.Exp(float64(min(max(src[i], -80), 80))))
	}
}

// Cos sets dst to scale·cos(src).
func Cos(dst, src []float32, scale float32) { wave(dst, src, 0, scale) }

// Sin sets dst to scale·sin(src).
func Sin(dst, src []float32, scale float32) { wave(dst, src, -0.25, scale) }

func wave(dst, src []float32, phase, scale float32) {
	n := whole(len(dst))
	if src = src[:len(dst)]; n > 0 {
		simd.wave(&dst[0], &src[0], n, phase, scale)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = scale * float32(math.Cos(float64(src[i])+2*math.Pi*float64(phase)))
	}
}

// Mix sets dst to keep·dst + scale·src.
func Mix(dst []float32, keep, scale float32, src []float32) {
	n := whole(len(dst))
	if src = src[:len(dst)]; n > 0 {
		simd.mix(&dst[0], &src[0], n, keep, scale)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = keep*dst[i] + scale*src[i]
	}
}

// Axpy adds scale·src to dst.
func Axpy(dst []float32, scale float32, src []float32) { Mix(dst, 1, scale, src) }

// Scale multiplies x by a factor.
func Scale(x []float32, factor float32) { Mix(x, 0, factor, x) }

// An AdamStep holds the coefficients of one call to Adam.
type AdamStep struct {
	Beta1, Beta2 float32
	GradScale    float32 // applied to the gradient first
	Rate         float32 // with the bias correction in it; positive ascends
	Epsilon      float32
}

// Adam moves w along the gradient g, and updates the moments m and v.
func Adam(w, g, m, v []float32, s AdamStep) {
	gain1, gain2 := (1-s.Beta1)*s.GradScale, (1-s.Beta2)*s.GradScale*s.GradScale
	n := whole(len(w))
	if g, m, v = g[:len(w)], m[:len(w)], v[:len(w)]; n > 0 {
		simd.adam(&w[0], &g[0], &m[0], &v[0], n, s.Beta1, s.Beta2, gain1, gain2, s.Rate, s.Epsilon)
	}
	for i := n; i < len(w); i++ {
		m[i] = s.Beta1*m[i] + gain1*g[i]
		v[i] = s.Beta2*v[i] + gain2*g[i]*g[i]
		w[i] += s.Rate * m[i] / (float32(math.Sqrt(float64(v[i]))) + s.Epsilon)
	}
}
