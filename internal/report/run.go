package report

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/rundir"
)

// A Run is what a report knows of a run folder.
type Run struct {
	Findings []Finding

	dir, name string // the name leaves out the folder that all the runs share
	rows      []hba2c.Metrics
	warning   string

	// From the checkpoint, which lags behind the rows of a run that has not ended.
	config    hba2c.Config
	savedAt   int64
	finished  bool
	policy    *hba2c.Policy
	influence []float64
}

// Load reads and diagnoses run folders. It takes no lock, so they may still be training.
func Load(dirs []string) (runs []*Run, err error) {
	for i, name := range shortNames(dirs) {
		dir := dirs[i]
		if info, err := os.Stat(dir); err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s is a file, and a report needs run folders", dir)
		}
		saved, err := rundir.ReadCheckpoint(dir)
		if err != nil {
			return nil, err
		}
		r := &Run{
			dir: dir, name: name, warning: saved.Warning, config: saved.Config, savedAt: saved.Steps,
			finished: saved.Finished, policy: saved.Policy, influence: saved.Influence,
		}
		if r.rows, err = rundir.ReadMetrics(dir); err != nil {
			return nil, err
		}
		r.Findings = diagnose(r)
		runs = append(runs, r)
	}
	return runs, nil
}

func shortNames(dirs []string) (names []string) {
	for _, dir := range dirs {
		names = append(names, filepath.ToSlash(filepath.Clean(dir)))
	}
	for len(names) > 0 {
		shared := names[0][:strings.IndexByte(names[0], '/')+1]
		if shared == "" || slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, shared) }) {
			break
		}
		for i := range names {
			names[i] = names[i][len(shared):]
		}
	}
	return names
}

// task names the task with its arguments.
func (r *Run) task() string {
	spec := r.policy.Spec()
	var args []string
	for key, value := range spec.Args {
		args = append(args, " "+key+"="+value)
	}
	slices.Sort(args)
	return cmp.Or(spec.Name, "an unnamed task") + strings.Join(args, "")
}

// goal is the return that counts as solving the task, or nil.
func (r *Run) goal() *float64 { return cmp.Or(r.config.Target, r.policy.Spec().Threshold) }

// best is the highest mean of an evaluation, or NaN before the first.
func (r *Run) best() float64 {
	if returns := measured(r.rows, evalReturn); len(returns) > 0 {
		return slices.Max(returns)
	}
	return math.NaN()
}

func (r *Run) reachedGoal() bool { return r.goal() != nil && r.best() >= *r.goal() }

func (r *Run) last() hba2c.Metrics {
	if len(r.rows) == 0 {
		return hba2c.Metrics{}
	}
	return r.rows[len(r.rows)-1]
}

// A column picks one value of a row.
type column func(m *hba2c.Metrics) float64

func evalReturn(m *hba2c.Metrics) float64    { return m.EvalReturn }
func episodeReturn(m *hba2c.Metrics) float64 { return m.EpisodeReturn }
func episodeLength(m *hba2c.Metrics) float64 { return m.EpisodeLength }
func explained(m *hba2c.Metrics) float64     { return max(m.ExplainedVariance, -1) }
func entropy(m *hba2c.Metrics) float64       { return -m.EntropyLoss }
func sigma(m *hba2c.Metrics) float64         { return m.Sigma }
func atBound(m *hba2c.Metrics) float64       { return m.AtBound }

// measured lists a column without its gaps.
func measured(rows []hba2c.Metrics, c column) (values []float64) {
	for i := range rows {
		if v := c(&rows[i]); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// groupBy keeps the order in which the keys first appear.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	place := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := place[k]; !ok {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}
