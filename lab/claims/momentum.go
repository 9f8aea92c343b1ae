package claims

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/lab"
)

// The axes of the map.
var (
	conditions  = []float64{3, 30, 300, 3000, ring}
	mapHorizons = []int{1, 4, 16}
	batches     = []int{1, 8, 64, exact}
)

// ring is the condition that stands for a one-way ring, with one-hot features.
const ring = 0

// pays is the speed-up from which momentum is said to pay. It is set high,
// since it is the best of several η₁ in the best of many noisy cells.
const pays = 2.0

// A cell is one race of all the etas.
type cell struct {
	condition      float64
	horizon, batch int
	finishes       []finish
}

// A momentumMap has its cells by T, then condition, then batch.
type momentumMap []cell

func (s *study) measureMomentum() (err error) {
	var cells []cell
	for _, horizon := range mapHorizons {
		for _, condition := range conditions {
			for _, batch := range batches {
				cells = append(cells, cell{condition: condition, horizon: horizon, batch: batch})
			}
		}
	}
	s.momentum, err = each(s, len(cells), func(i int) (cell, error) {
		c := cells[i]
		m, err := s.mapMDP(c.condition)
		if err == nil {
			c.finishes, err = s.race(m, c.horizon, c.batch, etas)
		}
		return c, err
	})
	return err
}

// mapMDP draws the same MDP and the same span of features at every condition number.
func (s *study) mapMDP(condition float64) (*lab.MDP, error) {
	if condition == ring {
		return lab.Ring(8, 0.2, 0.9)
	}
	rng := s.rng("map", 0)
	m, err := lab.Garnet(rng, 8, 2, 3, 0.9)
	if err != nil {
		return nil, err
	}
	return m.WithRandomFeatures(rng, 4, condition)
}

// best is the index of the fastest η₁ that has momentum.
func (c cell) best() int {
	return 1 + slices.Index(c.finishes[1:], slices.MinFunc(c.finishes[1:], func(a, b finish) int { return cmp.Compare(a.frames, b.frames) }))
}

// speedUp is how many times fewer frames momentum needs. It is NaN unless both sides finished.
func (c cell) speedUp() float64 {
	with := slices.Min(collect(c.finishes[1:], func(f finish) float64 { return f.frames }))
	if math.IsInf(with+c.finishes[0].frames, 0) {
		return math.NaN()
	}
	return c.finishes[0].frames / with
}

func conditionName(condition float64) string {
	if condition == ring {
		return "ring"
	}
	return fmt.Sprint(condition)
}

func batchName(batch int) string {
	if batch == exact {
		return "no noise"
	}
	return strconv.Itoa(batch)
}

// check looks for a gain among some of the cells.
func (m momentumMap) check(test string, among func(cell) bool) Check {
	cells := slices.DeleteFunc(slices.Clone(m), func(c cell) bool { return !among(c) || math.IsNaN(c.speedUp()) })
	if test = fmt.Sprintf("Momentum makes the critic %g times as fast somewhere, %s", pays, test); len(cells) == 0 {
		return check(false, test, "no race was finished")
	}
	top := slices.MaxFunc(cells, func(a, b cell) int { return cmp.Compare(a.speedUp(), b.speedUp()) })
	return check(top.speedUp() >= pays, test, "in %d of %d cases; at best %.3g times (condition number %s, T = %d, batch %s, η₁ = %g)",
		count(cells, func(c cell) bool { return c.speedUp() >= pays }), len(cells), top.speedUp(),
		conditionName(top.condition), top.horizon, batchName(top.batch), etas[top.best()])
}

func (m momentumMap) show(f *Finding) {
	f.explain("The map counts the frames that the critic needs to bring ‖w − w*‖² to %g%% of its first value under the uniform policy, "+
		"averaged over %d to %d seeds, with each η₁ at its own best β. One random MDP has its four features stretched to each condition number of E[φφᵀ]. "+
		"The ring is one-way, so its TD matrix has complex eigenvalues. The batch is how many trajectories g is averaged over; the paper has one. "+
		"With one trajectory the ratios are noisy, so compare them over several values of --seed.", 100*raceGoal, raceSeeds[64], raceSeeds[1])
	speedUps := collect(m, func(c cell) float64 { return math.Round(10*c.speedUp()) / 10 })
	for i, rows := range slices.Collect(slices.Chunk(speedUps, len(conditions)*len(batches))) {
		f.plot(fmt.Sprint("momentum-T", mapHorizons[i]), fmt.Sprint("Speed-up by momentum, T = ", mapHorizons[i]),
			"The critic's frames at η₁ = 1, over those at the best η₁ below 1. An empty cell did not finish.", chart.HeatMap{
				XLabel: "batch", YLabel: "condition number", Columns: collect(batches, batchName), Rows: collect(conditions, conditionName),
				Values: slices.Collect(slices.Chunk(rows, len(batches))),
				Color:  chart.Axis{Log: true, Include: speedUps},
			})
	}
	table := page.Table{
		Title: "The whole map: frames, and the best β", Folded: true,
		Head: append([]string{"T", "Condition number", "Batch"}, collect(etas, func(eta float64) string { return fmt.Sprint("η₁ = ", eta) })...),
	}
	for _, c := range m {
		table.Rows = append(table.Rows, append([]string{strconv.Itoa(c.horizon), conditionName(c.condition), batchName(c.batch)}, collect(c.finishes, finish.String)...))
	}
	f.tables = append(f.tables, table)
}

func (f finish) String() string {
	if math.IsInf(f.frames, 0) {
		return "not reached"
	}
	return fmt.Sprintf("%.0f (β = %.3g)", f.frames, f.beta)
}

func acceleration(t theorems, r rivals, m momentumMap, tasks taskResults) Finding {
	bounds := t[len(t)-1].boundByEta
	f := newFinding("Acceleration", "Heavy-ball momentum in the critic speeds up actor-critic learning.",
		check(slices.Min(bounds[1:]) < bounds[0], "The paper's bound (40) is smaller with momentum", "at η₁ = %g it is %.3g times that at η₁ = 1", etas[1], bounds[1]/bounds[0]),
		r.check(1), r.check(2),
		m.check("with one trajectory, as in the paper", func(c cell) bool { return c.batch == 1 }),
		m.check("with a batch of trajectories", func(c cell) bool { return c.batch > 1 }),
		m.check("without noise", func(c cell) bool { return c.batch == exact }),
		tasks.check())
	m.show(&f)
	r.show(&f)
	tasks.show(&f)
	return f
}
