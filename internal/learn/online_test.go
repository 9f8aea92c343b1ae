package learn

import (
	"math"
	"testing"

	"github.com/hba2c/hba2c/internal/pool"
)

func TestForgetLetsAnOldNormaliserMove(t *testing.T) {
	settings := Settings{Paper: true, Lanes: 1, FrameSteps: 100, Features: 16, Sigma: 1}
	l := New(settings, NewNormaliser([]int{0}, nil), &Head{Choices: []int{2}}, pool.New(1))
	l.statistics.count, l.Normaliser.Mean[0], l.Normaliser.Scale[0] = 1e12, 0, 1.0/3
	f := l.NewFrame()
	for f.Steps = 0; f.Steps < 100; f.Steps++ {
		f.Obs[f.Steps] = 10
	}
	l.Forget(100)
	l.statistics.commit(l.Normaliser, f)
	// Half the weight at 0 ± 3, and half at 10.
	if mean, std := l.Normaliser.Mean[0], 1/l.Normaliser.Scale[0]; mean != 5 || math.Abs(std-math.Sqrt(25+4.5)) > 1e-9 {
		t.Errorf("the statistics are %g ± %g", mean, std)
	}
}
