package learn

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
)

// illegal is the logit of a masked value.
const illegal = -math.MaxFloat32

// A Distribution is the policy in each of a number of rows. The scalar loops
// here only move values; exp and log run on whole padded vectors, so a row's
// result does not depend on how many rows there are.
type Distribution struct {
	head   *Head
	logits int

	out      kernel.Matrix // the network's
	logSigma []float32
	actions  *Actions
	rows     []int32 // of actions, one for each row of out

	shifted, exp []float32 // each logit less the largest of its choice, and e to that
	sum, logSum  []float32 // of exp, for each choice
	sigma        []float32
	precision    []float32 // 1/σ²
	logProb      []float32
}

func newDistribution(h *Head, rows int) Distribution {
	padded := func(n int) []float32 { return make([]float32, kernel.Pad(n)) }
	logits, choices := h.Logits(), len(h.Choices)
	return Distribution{
		head: h, logits: logits,
		shifted: padded(rows * logits), exp: padded(rows * logits),
		sum: padded(rows * choices), logSum: padded(rows * choices),
		sigma: padded(h.Means()), precision: padded(h.Means()), logProb: padded(rows),
	}
}

// legalLogits is row i's logits, with those of masked values made illegal.
func (d *Distribution) legalLogits(i int) []float32 {
	logits := d.out.Data[i*d.out.Stride:][:d.logits]
	if d.actions.Mask != nil {
		for j, legal := range d.actions.Mask[int(d.rows[i])*d.logits:][:d.logits] {
			if !legal {
				logits[j] = illegal
			}
		}
	}
	return logits
}

func (d *Distribution) means(i int) []float32 {
	return d.out.Data[i*d.out.Stride+d.logits:][:len(d.head.Bounded)]
}

// Choices is the choices made in row i.
func (d *Distribution) Choices(i int) []int32 {
	n := len(d.head.Choices)
	return d.actions.Choices[int(d.rows[i])*n:][:n]
}

// Values is the Gaussian's values in row i.
func (d *Distribution) Values(i int) []float32 {
	n := len(d.head.Bounded)
	return d.actions.Values[int(d.rows[i])*n:][:n]
}

// Greedy takes the most likely action in each row.
func (d *Distribution) Greedy() {
	for i := range d.rows {
		logits, choices := d.legalLogits(i), d.Choices(i)
		for c, n := range d.head.Choices {
			best := 0
			for j, logit := range logits[:n] {
				if logit > logits[best] || logits[best] == illegal {
					best = j
				}
			}
			choices[c], logits = int32(best), logits[n:]
		}
		copy(d.Values(i), d.means(i))
	}
}

// Sample draws row i's action from rngs[i], and records its log-probability.
func (d *Distribution) Sample(rngs []*rand.Rand) {
	d.normalise()
	at, sums := 0, d.sum
	for i := range d.rows {
		choices := d.Choices(i)
		for c, n := range d.head.Choices {
			// Rounding can leave some of the draw over, so keep the last legal value.
			left := rngs[i].Float32() * sums[c]
			for j := 0; j < n && left >= 0; j++ {
				if d.shifted[at+j] != illegal {
					choices[c], left = int32(j), left-d.exp[at+j]
				}
			}
			at += n
		}
		sums = sums[len(choices):]
		values := d.Values(i)
		for j, mean := range d.means(i) {
			values[j] = mean + d.sigma[j]*float32(rngs[i].NormFloat64())
		}
	}
	for i, logProb := range d.logProbs() {
		d.actions.LogProb[d.rows[i]] = logProb
	}
}

// normalise finds σ, and the softmax of every choice in every row.
func (d *Distribution) normalise() {
	if len(d.sigma) > 0 {
		kernel.Exp(d.sigma, d.logSigma)
		for j, sigma := range d.sigma[:len(d.head.Bounded)] {
			d.precision[j] = 1 / (sigma * sigma)
		}
	}
	if d.logits == 0 {
		return
	}
	shifted := d.shifted
	for i := range d.rows {
		logits := d.legalLogits(i)
		for _, n := range d.head.Choices {
			top := largest(logits[:n])
			for j, logit := range logits[:n] {
				shifted[j] = logit - top // illegal absorbs it
			}
			logits, shifted = logits[n:], shifted[n:]
		}
	}
	kernel.Exp(d.exp[:kernel.Pad(len(d.rows)*d.logits)], d.shifted)
	exp, count := d.exp, 0
	for range d.rows {
		for _, n := range d.head.Choices {
			var sum float32
			for _, e := range exp[:n] {
				sum += e
			}
			d.sum[count], exp = sum, exp[n:]
			count++
		}
	}
	kernel.Log(d.logSum[:kernel.Pad(count)], d.sum)
}

// largest compares the bits as integers, which needs neither a branch nor the
// care for NaN that makes max slow on floats.
func largest(values []float32) float32 {
	ordered := func(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 } // its own inverse
	top := int32(math.MinInt32)
	for _, v := range values {
		top = max(top, ordered(int32(math.Float32bits(v))))
	}
	return math.Float32frombits(uint32(ordered(top)))
}

// gaussianOffset is the part of the Gaussian's log-density that no sample affects.
func (d *Distribution) gaussianOffset() float32 {
	const logRoot2Pi = 0.9189385332046727
	var offset float32
	for _, logSigma := range d.logSigma[:len(d.head.Bounded)] {
		offset -= logSigma + logRoot2Pi
	}
	return offset
}

// logProbs is log π of each row's action. It has room for padding.
func (d *Distribution) logProbs() []float32 {
	offset, at, count := d.gaussianOffset(), 0, 0
	for i := range d.rows {
		logProb := offset
		for c, choice := range d.Choices(i) {
			logProb += d.shifted[at+int(choice)] - d.logSum[count]
			at += d.head.Choices[c]
			count++
		}
		if len(d.sigma) > 0 {
			values := d.Values(i)
			for j, mean := range d.means(i) {
				logProb -= 0.5 * (values[j] - mean) * (values[j] - mean) * d.precision[j]
			}
		}
		d.logProb[i] = logProb
	}
	return d.logProb[:len(d.rows)]
}

// softmaxGradient differentiates, by the logits, weights[i]·log π plus the bonuses.
func (d *Distribution) softmaxGradient(dOut kernel.Matrix, weights []float32, b Bonus, stats *Stats) {
	// A rarer value counts as impossible, or its gradient would be subnormal, and so slow.
	const negligible = -30
	var total float32
	at, count := 0, 0
	for i := 0; i < len(d.rows) && d.logits > 0; i++ {
		grad, weight := dOut.Data[i*dOut.Stride:], weights[i]
		for c, choice := range d.Choices(i) {
			n := d.head.Choices[c]
			shifted, exp, scale := d.shifted[at:at+n], d.exp[at:at+n], 1/d.sum[count]
			var mean, legal float32 // of the shifted logits
			for j, z := range shifted {
				if z < negligible {
					exp[j] = 0
				}
				if z != illegal {
					mean, legal = mean+exp[j]*z, legal+1
				}
			}
			mean *= scale
			lift := b.Barrier / legal
			for j, z := range shifted {
				if grad[j] = 0; z != illegal {
					grad[j] = lift - exp[j]*scale*(weight+b.Barrier+b.Entropy*(z-mean))
				}
			}
			grad[choice] += weight
			total += d.logSum[count] - mean
			grad, at, count = grad[n:], at+n, count+1
		}
	}
	stats.Entropy += float64(total)
}

// gaussianGradient differentiates the same by the means, and adds to the
// gradient of log σ.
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
