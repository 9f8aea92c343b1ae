package claims

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/stats"
)

// pendulumTarget stands in for the threshold that Pendulum lacks.
const pendulumTarget = -200.0

// An arm is one η₁ on one task, at its best β.
type arm struct {
	task  string
	beta  float64   // 0 is the recipe's own
	steps []float64 // to the target, by seed; a run that missed counts as the budget
}

type taskResults struct {
	budget int64
	arms   [][]arm // by task, then by η₁
}

func (s *study) measureTasks() error {
	tasks := envs.All()
	s.tasks.budget = size[int64](s, 60_000, 1024)
	arms, err := each(s, len(tasks)*len(etas), func(i int) (arm, error) { return s.tune(tasks[i/len(etas)], etas[i%len(etas)]) })
	s.tasks.arms = slices.Collect(slices.Chunk(arms, len(etas)))
	return err
}

// tune tries the recipe's own β, and a third of it and twice it, then measures
// the best on other seeds. Twice is the limit of stability.
func (s *study) tune(newEnv func() hba2c.Env, eta float64) (arm, error) {
	spec := newEnv().Spec()
	if spec.Threshold == nil {
		spec.Threshold = new(pendulumTarget)
	}
	cfg := hba2c.Config{Steps: s.tasks.budget, Target: spec.Threshold, Threads: 1, EvalEvery: 1024, EvalEpisodes: size(s, 16, 1), Critic: hba2c.CriticConfig{Eta: eta}}
	tuning, own := size(s, 4, 1), new(lastBeta)
	steps, err := s.train(newEnv, cfg, "tuning tasks", tuning, own)
	if err != nil {
		return arm{}, err
	}
	a, least := arm{task: spec.Name}, meanLog(steps)
	for _, cfg.Critic.Beta = range []float64{own.beta / 3, own.beta * 2} {
		if steps, err = s.train(newEnv, cfg, "tuning tasks", tuning, nil); err != nil {
			return a, err
		}
		if meanLog(steps) < least {
			least, a.beta = meanLog(steps), cfg.Critic.Beta
		}
	}
	cfg.Critic.Beta = a.beta
	a.steps, err = s.train(newEnv, cfg, "tasks", size(s, 16, 2), nil)
	return a, err
}

// train returns the steps that each seed took.
func (s *study) train(newEnv func() hba2c.Env, cfg hba2c.Config, purpose string, seeds int, recorder hba2c.Recorder) (steps []float64, err error) {
	for seed := range seeds {
		cfg.Seed = s.firstSeed(purpose) + int64(seed)
		trainer, err := hba2c.NewTrainer(newEnv, cfg)
		if err != nil {
			return nil, err
		}
		result, err := trainer.Run(s.ctx, recorder)
		if errors.Is(err, hba2c.ErrDiverged) {
			result.Steps, err = cfg.Steps, nil
		}
		if err := errors.Join(err, trainer.Close()); err != nil {
			return nil, err
		}
		steps = append(steps, float64(result.Steps))
		s.tick()
	}
	return steps, nil
}

// lastBeta is a Recorder of the β that the recipe chose.
type lastBeta struct{ beta float64 }

func (l *lastBeta) Record(m hba2c.Metrics) error { l.beta = m.CriticStep; return nil }
func (*lastBeta) Frame(*hba2c.Trainer) error     { return nil }

func meanLog(x []float64) float64 { return stat.Mean(collect(x, math.Log), nil) }

// ratio is the geometric mean of the steps with an η₁ over those without
// momentum. Runs are paired by seed, and resampled within their task.
func (t taskResults) ratio(eta int) stats.Estimate {
	ratios := make([][]float64, len(t.arms))
	for task, arms := range t.arms {
		for seed, steps := range arms[eta].steps {
			ratios[task] = append(ratios[task], steps/arms[0].steps[seed])
		}
	}
	return stats.Resample(stats.Bootstrap{}, ratios, func(x [][]float64) float64 { return math.Exp(meanLog(slices.Concat(x...))) })
}

func (t taskResults) check() Check {
	var parts []string
	gain := false
	for i := 1; i < len(etas); i++ {
		ratio := t.ratio(i)
		gain, parts = gain || clearGain(ratio), append(parts, fmt.Sprintf("%s at η₁ = %g", describe(ratio), etas[i]))
	}
	return check(gain, "Momentum shortens training on the built-in tasks by 5%", "the steps against η₁ = 1 are %s", strings.Join(parts, ", "))
}

func (t taskResults) show(f *Finding) {
	f.explain("The built-in tasks are trained by the default recipe, to their thresholds (%g for Pendulum) or %d steps, on %d seeds, with a check after every 1,024 steps. "+
		"Each η₁ has the best of three β on each task, tuned on other seeds: the recipe's own, a third of it, and twice it.",
		pendulumTarget, t.budget, len(t.arms[0][0].steps))
	table := page.Table{Title: "Steps to the target (geometric mean)", Head: []string{"Task"}}
	plot := chart.Intervals{X: chart.Axis{Label: "steps to the target, against η₁ = 1", Include: []float64{0.8, 1.25}}, Marks: []float64{1}}
	for i, eta := range etas {
		name := fmt.Sprint("η₁ = ", eta)
		if table.Head = append(table.Head, name); i > 0 {
			ratio := t.ratio(i)
			plot.Rows = append(plot.Rows, chart.Interval{Name: name, Value: ratio.Value, Low: ratio.Low, High: ratio.High})
		}
	}
	for _, arms := range t.arms {
		table.Rows = append(table.Rows, append([]string{arms[0].task}, collect(arms, t.describe)...))
	}
	f.tables = append(f.tables, table)
	f.plot("tasks", "Momentum on the five built-in tasks", "Geometric means with 95% intervals. Left of the line, momentum helps.", plot)
}

func (t taskResults) describe(a arm) string {
	text := fmt.Sprintf("%.0f", math.Exp(meanLog(a.steps)))
	if a.beta != 0 {
		text += fmt.Sprintf(", β = %.3g", a.beta)
	}
	if missed := count(a.steps, func(steps float64) bool { return steps >= float64(t.budget) }); missed > 0 {
		text += fmt.Sprintf(", %d missed", missed)
	}
	return text
}
