package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
)

// adam is the optimiser of Kingma and Ba, set to ascend.
type adam struct {
	beta1, beta2 float64
	m, v         []float32
	steps        int64
}

func newAdam(size int, beta1, beta2 float64) adam {
	return adam{beta1: beta1, beta2: beta2, m: make([]float32, size), v: make([]float32, size)}
}

// next counts a step, and returns its coefficients.
func (a *adam) next(rate, gradScale float64) kernel.AdamStep {
	a.steps++
	correction := func(beta float64) float64 { return 1 - math.Exp(float64(a.steps)*math.Log(beta)) }
	root := math.Sqrt(correction(a.beta2))
	return kernel.AdamStep{
		Beta1: float32(a.beta1), Beta2: float32(a.beta2), GradScale: float32(gradScale),
		Rate: float32(rate * root / correction(a.beta1)), Epsilon: float32(1e-8 * root),
	}
}
