package report

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/animation"
	"github.com/hba2c/hba2c/internal/page/pagetest"
	"github.com/hba2c/hba2c/internal/rundir"
)

// show opens the report in Chromium, and checks that it has each text and is not too large.
func show(t *testing.T, dirs []string, newEnv func() hba2c.Env, texts ...string) pagetest.View {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	camera := func(p *hba2c.Policy) (animation.Clip, error) { return animation.Record(t.Context(), p, newEnv(), 0) }
	must(t, Page(load(t, dirs...), camera).Save(path))
	info, err := os.Stat(path)
	if must(t, err); info.Size() > 1<<20 {
		t.Errorf("the page has %d bytes", info.Size())
	}
	view := pagetest.Check(t, path)
	for _, text := range texts {
		if !strings.Contains(view.Text, text) {
			t.Errorf("the page does not say %q", text)
		}
	}
	return view
}

func TestOneRun(t *testing.T) {
	dir := train(t, t.TempDir(), envs.Pendulum, hba2c.Config{Steps: 40_000, Gamma: 0.975})
	view := show(t, []string{dir}, envs.Pendulum, "Nothing looks wrong", "Explained variance", "angular_velocity", "0.975", "200 steps")
	if want := len(learningPanels) + len(criticPanels) + len(actorPanels) + 1; view.Charts != want || view.Images != 1 {
		t.Errorf("%d charts and %d images, want %d and 1", view.Charts, view.Images, want)
	}
	if strings.Contains(view.Text, "Unfinished") {
		t.Error("the page calls a finished run unfinished")
	}
}

func TestFiftyRuns(t *testing.T) {
	var dirs []string
	root := t.TempDir()
	for i := range int64(50) {
		cfg := hba2c.Config{Steps: 6000, Seed: i / 2, Critic: hba2c.CriticConfig{Eta: 1 / float64(1+i%2)}}
		dirs = append(dirs, train(t, filepath.Join(root, fmt.Sprint("run", i)), envs.CartPole, cfg))
	}
	show(t, dirs, envs.CartPole, "50 runs on CartPole-v1", "critic.eta=0.5 (25)", "critic.eta=1 (25)", "seed=24, critic.eta=0.5", "run49")
}

func TestRunsInEveryState(t *testing.T) {
	root := t.TempDir()
	running := start(t, filepath.Join(root, "running"), envs.Acrobot, hba2c.Config{}).Dir
	damaged := train(t, filepath.Join(root, "damaged"), envs.CartPole, hba2c.Config{Steps: 5000})
	must(t, os.Truncate(filepath.Join(damaged, rundir.CheckpointFile), 1000))
	early := train(t, filepath.Join(root, "early"), envs.CartPole, hba2c.Config{Target: new(20.0)})
	sick := train(t, filepath.Join(root, "sick"), envs.Pendulum, hba2c.Config{Steps: 30_000, Critic: hba2c.CriticConfig{Radius: 1}})
	show(t, []string{running, damaged, early, sick}, envs.CartPole, "4 runs on 3 tasks", "Unfinished. running, damaged:", "0 of 1,000,000",
		"Too early to judge. running", "Nothing has been measured", "falling back", "The critic explains nothing. In sick", "There is no animation")
}

func TestNamesStayText(t *testing.T) {
	const formula = "=1+1,@SUM(A1)"
	spec := toySpec(hba2c.Discrete(pagetest.Markup, 2), 10)
	spec.Name, spec.Args = formula+pagetest.Markup, map[string]string{"<i>": "{{.Title}}"}
	spec.Observation = []hba2c.Field{hba2c.Box("<b id=x>", 0, 1), hba2c.Box(formula, 0, 1)}
	newEnv := newToy(spec, func(_ hba2c.Action, obs []float64, _ *rand.Rand) float64 { return obs[0] })
	dir := train(t, filepath.Join(t.TempDir(), "&lt;run"), newEnv, hba2c.Config{Steps: 5000})
	show(t, []string{dir, dir}, newEnv, spec.Name, "<i>={{.Title}}", "<b id=x>", "&lt;run", "no Render method")

	table, err := os.ReadFile(filepath.Join(dir, rundir.MetricsFile))
	must(t, err)
	records, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	if must(t, err); !slices.Equal(records[0], rundir.Columns) || len(records) < 2 {
		t.Fatalf("metrics.csv has %d lines, and starts %q", len(records), records[0])
	}
	for _, cell := range slices.Concat(records[1:]...) {
		if _, err := strconv.ParseFloat(cell, 64); cell != "" && err != nil {
			t.Errorf("metrics.csv has the cell %q", cell)
		}
	}
}

func TestFourThousandFields(t *testing.T) {
	spec := toySpec(hba2c.Discrete("a", 2), 10)
	for i := range 3998 {
		spec.Observation = append(spec.Observation, hba2c.Box(fmt.Sprint("sensor", i), 0, 1))
	}
	spec.Observation = append(spec.Observation, hba2c.Box("grid", 0, 1, 2, 2))
	newEnv := newToy(spec, func(_ hba2c.Action, obs []float64, _ *rand.Rand) float64 { return obs[0] })
	dir := train(t, t.TempDir(), newEnv, hba2c.Config{Steps: 1200})
	show(t, []string{dir}, newEnv, "The 20 largest of 4000", "All 4003 entries", "sensor3997", "grid[1,1]")
}

func TestTheFieldThatPaysMattersMost(t *testing.T) {
	spec := toySpec(hba2c.Discrete("a", 2), 10)
	spec.Observation = []hba2c.Field{hba2c.Box("noise", 0, 1, 2), hba2c.Box("pay", 0, 1)}
	newEnv := newToy(spec, func(_ hba2c.Action, obs []float64, _ *rand.Rand) float64 { return obs[2] })
	runs := load(t, train(t, t.TempDir(), newEnv, hba2c.Config{Steps: 40_000, Gamma: 0.5}))
	// The value rises one for one with an input whose standard deviation is 0.29.
	if rows := rank([]part{{"noise", 0, 2}, {"pay", 2, 3}}, runs); rows[0].Name != "pay" || rows[0].Value < 0.2 || rows[0].Value > 0.4 {
		t.Errorf("the ranking is %+v", rows)
	}
}

func BenchmarkFiftyLongRuns(b *testing.B) {
	run := load(b, train(b, b.TempDir(), envs.Pendulum, hba2c.Config{Steps: 40_000}))[0]
	run.rows = slices.Repeat(run.rows, 100) // as many as a billion steps make
	for i := range run.rows {
		run.rows[i].Steps = int64(i)
	}
	for b.Loop() {
		Page(slices.Repeat([]*Run{run}, 50), nil)
	}
}
