package kernel

import "math"

// negligible is the probability, against the likeliest value's, at and below which
// a value counts as impossible. A gradient made from it could be subnormal, and so slow.
const negligible = 1e-13

// Softmax turns each column of m rows of logits into log-probabilities, and puts
// the probabilities in p, which is laid out likewise. There are as many columns
// as entropy has room for.
func Softmax(logits Matrix, p, entropy []float32, m int) {
	done := whole(len(entropy))
	if done > 0 {
		simd.softmax(logits.first(m, done), Matrix{p, logits.Stride}.first(m, done), &entropy[0], 4*logits.Stride, m, done, negligible)
	}
	z, step, end := logits.Data, logits.Stride, m*logits.Stride
	for column := done; column < len(entropy); column++ {
		top, sum := z[column], float32(0)
		for i := column; i < end; i += step {
			top = max(top, z[i])
		}
		for i := column; i < end; i += step {
			z[i] -= top
			p[i] = max(float32(math.Exp(float64(z[i])))-negligible, 0)
			sum += p[i]
		}
		logSum := float32(math.Log(float64(sum)))
		entropy[column] = 0
		for i := column; i < end; i += step {
			z[i], p[i] = z[i]-logSum, p[i]/sum
			entropy[column] -= z[i] * p[i]
		}
	}
}
