package claims

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

// A path is the gain's entries along one run, and where the run ended.
type path struct {
	gains            [][]float64 // by entry, then at each of the checkpoints
	gainErr, costErr float64     // relative to Riccati's
}

type quadratic struct {
	settings lab.Settings
	gain     []float64 // Riccati's
	paths    []path
}

// checkpoints is how many spans a run is drawn in.
const checkpoints = 50

// follow steps a run to its end, and looks at it before and after each span.
func (s *study) follow(run *lab.Run, frames int64, look func() error) error {
	for range checkpoints {
		if err := look(); err != nil {
			return err
		}
		for range frames / checkpoints {
			run.Step()
		}
	}
	return look()
}

func checkpointFrames(frames int64) []float64 {
	return floats.Span(make([]float64, checkpoints+1), 0, float64(frames))
}

func relativeError(got, want *mat.Dense) float64 {
	return floats.Distance(got.RawMatrix().Data, want.RawMatrix().Data, 2) / mat.Norm(want, 2)
}

func (s *study) measureQuadratic() error {
	lq, q := lab.Oscillator(), &s.quadratic
	gain, cost, err := lq.Riccati()
	if err != nil {
		return err
	}
	q.gain = gain.RawRowView(0)
	q.settings = lab.Settings{Horizon: 10, Eta: 0.5, Alpha: 0.1, Beta: 100, Radius: 1000, Schedule: lab.Corollary, Frames: size[int64](s, 300_000, 1000)}
	q.paths, err = each(s, size(s, 8, 2), func(i int) (path, error) {
		run, err := lq.NewRun(q.settings, s.rng("quadratic", i))
		if err != nil {
			return path{}, err
		}
		p := path{gains: make([][]float64, len(q.gain))}
		err = s.follow(run, q.settings.Frames, func() error {
			learnedGain, learnedCost := lq.Learned(run)
			for j := range p.gains {
				p.gains[j] = append(p.gains[j], learnedGain.At(0, j))
			}
			p.gainErr, p.costErr = relativeError(learnedGain, gain), relativeError(learnedCost, cost)
			return s.ctx.Err()
		})
		return p, err
	})
	return err
}

func (q quadratic) finding() Finding {
	worst := func(of func(path) float64) float64 { return slices.Max(collect(q.paths, of)) }
	gainErr, costErr := worst(func(p path) float64 { return p.gainErr }), worst(func(p path) float64 { return p.costErr })
	f := newFinding("Continuous control", "The algorithm works with continuous states and actions.",
		check(gainErr < 0.1, "A Gaussian actor ends within 10% of the Riccati gain", "within %.2g%% on all %d runs", 100*gainErr, len(q.paths)),
		check(costErr < 0.25, "The critic ends within 25% of the Riccati cost matrix", "within %.2g%%", 100*costErr))
	f.explain("The task is a damped oscillator with quadratic costs, and the critic's features are quadratic. One trajectory is cut into %d frames of %d steps, "+
		"with α = %g/√K, β = %g/√K and σ held still. The theory does not cover this: a Gaussian's score is unbounded, so Assumption 1 fails, and so are the rewards.",
		q.settings.Frames, q.settings.Horizon, q.settings.Alpha, q.settings.Beta)
	frames := checkpointFrames(q.settings.Frames)
	plot := chart.Lines{X: chart.Axis{Label: "frames"}, Y: chart.Axis{Label: "gain"}}
	for j, want := range q.gain {
		series := spreadSeries(fmt.Sprint("gain of x", j+1), frames, collect(q.paths, func(p path) []float64 { return p.gains[j] }))
		series.Color = j + 1
		plot.Series = append(plot.Series, series, chart.Series{Name: "Riccati", X: frames, Y: slices.Repeat([]float64{want}, len(frames)), Color: j + 1, Dashed: true})
	}
	f.plot("riccati", "A Gaussian actor against the Riccati solution", "Bands span the runs.", plot)
	return f
}

// spreadSeries is the mean of some runs, in a band that spans them.
func spreadSeries(name string, x []float64, runs [][]float64) chart.Series {
	s := chart.Series{Name: name, X: x}
	for i := range x {
		at := collect(runs, func(run []float64) float64 { return run[i] })
		s.Y, s.Low, s.High = append(s.Y, floats.Sum(at)/float64(len(at))), append(s.Low, slices.Min(at)), append(s.High, slices.Max(at))
	}
	return s
}
