package learn

import (
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/kernel"
)

// A Distribution is the policy in each of a number of rows: a softmax for each
// choice, and a diagonal Gaussian. The kernels run on whole padded vectors, so a
// row's result does not depend on how many rows there are.
type Distribution struct {
	head   *Head
	logits int

	out      kernel.Matrix // the network's
	logSigma []float32
	actions  *Actions
	rows     []int32 // of actions, one for each row of out

	softmax
	sigma     []float32
	precision []float32 // 1/σ²
	logProb   []float32
}

func newDistribution(h *Head, rows int) Distribution {
	return Distribution{
		head: h, logits: h.Logits(), softmax: newSoftmax(h, rows),
		sigma: padded(h.Means()), precision: padded(h.Means()), logProb: padded(rows),
	}
}

func padded(n int) []float32 { return make([]float32, kernel.Pad(n)) }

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
				if logit > logits[best] {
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
	d.sampleChoices(rngs)
	d.sampleValues(rngs)
	for i, logProb := range d.logProbs() {
		d.actions.LogProb[d.rows[i]] = logProb
	}
}

// normalise works out from the network's outputs what all but Greedy need.
func (d *Distribution) normalise() {
	d.findProbabilities()
	d.findSigma()
}

// logProbs is log π of each row's action. It has room for padding.
func (d *Distribution) logProbs() []float32 {
	logProbs := d.logProb[:len(d.rows)]
	clear(logProbs)
	d.addChoiceLogProbs(logProbs)
	d.addValueLogProbs(logProbs)
	return logProbs
}
