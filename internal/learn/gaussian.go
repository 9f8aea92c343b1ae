package learn

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
)

// This file is the continuous part of a Distribution.

func (d *Distribution) means(i int) []float32 {
	return d.out.Data[i*d.out.Stride+d.logits:][:len(d.head.Bounded)]
}

func (d *Distribution) findSigma() {
	kernel.Exp(d.sigma, d.logSigma)
	for j, sigma := range d.sigma[:len(d.head.Bounded)] {
		d.precision[j] = 1 / (sigma * sigma)
	}
}

func (d *Distribution) sampleValues(rngs []*rand.Rand) {
	for i := 0; i < len(d.rows) && len(d.sigma) > 0; i++ {
		values := d.Values(i)
		for j, mean := range d.means(i) {
			values[j] = mean + d.sigma[j]*float32(rngs[i].NormFloat64())
		}
	}
}

// gaussianOffset is the part of the log-density that no sample affects.
func (d *Distribution) gaussianOffset() float32 {
	const logRoot2Pi = 0.9189385332046727
	var offset float32
	for _, logSigma := range d.logSigma[:len(d.head.Bounded)] {
		offset -= logSigma + logRoot2Pi
	}
	return offset
}

func (d *Distribution) addValueLogProbs(logProbs []float32) {
	size := len(d.head.Bounded)
	if size == 0 {
		return
	}
	offset, precision := d.gaussianOffset(), d.precision[:size]
	for i := range logProbs {
		values, squares := d.Values(i)[:size], float32(0)
		for j, mean := range d.means(i)[:size] {
			squares += (values[j] - mean) * (values[j] - mean) * precision[j]
		}
		logProbs[i] += offset - 0.5*squares
	}
}

// gaussianGradient differentiates weights[i]·log π plus the bonuses by the means,
// and adds to the gradient of log σ.
func (d *Distribution) gaussianGradient(dOut kernel.Matrix, dLogSigma, weights []float32, b Bonus, stats *Stats) {
	size, beyond := len(d.head.Bounded), 0
	if size == 0 {
		return
	}
	bounded, precision, dLogSigma := d.head.Bounded, d.precision[:size], dLogSigma[:size]
	for i := range d.rows {
		values, grads, weight := d.Values(i)[:size], dOut.Data[i*dOut.Stride+d.logits:][:size], weights[i]
		for j, mean := range d.means(i)[:size] {
			miss := values[j] - mean
			grad := weight * miss * precision[j]
			dLogSigma[j] += grad*miss - weight + b.Sigma
			if mean*mean >= 1 && bounded[j] {
				grad -= 2 * b.BoundPenalty * (mean - float32(math.Copysign(1, float64(mean))))
				beyond++
			}
			grads[j] = grad
		}
	}
	stats.AtBound += float64(beyond) / float64(size)
	stats.Entropy += float64(len(d.rows)) * (0.5*float64(size) - float64(d.gaussianOffset()))
}
