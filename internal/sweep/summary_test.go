package sweep

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/page/pagetest"
)

var lost = math.NaN()

// outcomes makes trials that began at a return of 0. A return of lost is a failure.
func outcomes(returns ...float64) (list []*Outcome) {
	for _, x := range returns {
		o := &Outcome{Error: pagetest.Markup}
		if !math.IsNaN(x) {
			o = &Outcome{Return: x, Steps: 100, Untrained: new(0.0), Curve: slices.Repeat([]float64{x / 2}, curvePoints)}
		}
		list = append(list, o)
	}
	return list
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func TestSummaryByHand(t *testing.T) {
	p := mustRead(t, "envs = ['small', 'large']\nseeds = 2\n[grid]\nlanes = [1, 2, 3]")
	s := summarise(p, outcomes(
		1, 2, 1000, 900, // scores .1, .2, 1, .9: the most return in all, and the IQM .55
		8, 6, 700, 900, // .8, .6, .7, .9: .75
		10, lost, 1000, lost, // 1, 0, 1, 0: .5, and it would win were failures dropped
	))
	s.confirm(outcomes(5, 5, -100, lost)) // .5, .5, −.1, and the failure no better
	for i, want := range []struct {
		lanes         int64
		score, beaten float64
	}{{2, 0.75, 0}, {1, 0.55, (1 + 0.5/4) / 2}, {3, 0.5, 0.5}} {
		got := s.Ranking[i]
		if got.Settings["lanes"] != want.lanes || !near(got.Score.Value, want.score) || i > 0 && !near(got.Beaten.Value, want.beaten) {
			t.Errorf("place %d: got %+v, beaten %v; want %+v", i+1, got, got.Beaten, want)
		}
	}
	if s.Failed != 2 || s.Ranking[2].Returns["large"].Value != 500 || !near(s.Winner.Score.Value, 0.2) || s.Winner.Failed != 1 {
		t.Errorf("got %+v, and the winner %+v", s, s.Winner)
	}
}

func TestFailuresAndTiesDoNotWin(t *testing.T) {
	p := mustRead(t, "envs = 'A'\nseeds = 4\n[grid]\nlanes = [1, 2]")
	quick := outcomes(9, 9, 9, 9)
	quick[0].Curve[0]++
	for name, both := range map[string][]*Outcome{
		"a failure that the IQM drops": outcomes(9, 9, 9, lost, 9, 9, 9, 9),
		"nothing learned":              outcomes(-200, lost, lost, lost, -200, -200, -200, -200),
		"slower to the ceiling":        append(outcomes(9, 9, 9, 9), quick...),
	} {
		if got := summarise(p, both).Ranking[0].Settings["lanes"]; got != int64(2) {
			t.Errorf("%s: the winner has %v lanes", name, got)
		}
	}
}

func TestNoReturnIsShownWhereEveryTrialFailed(t *testing.T) {
	s := summarise(mustRead(t, "envs = 'A'\nseeds = 2\n[grid]\nlanes = [1, 2]"), outcomes(lost, lost, 1, 2))
	if last := s.Ranking[1]; s.Scales[0].text(last) != "-" || last.Score.Value != 0 {
		t.Errorf("got %+v", last)
	}
}

func TestCondense(t *testing.T) {
	first, curve := condense([]hba2c.Metrics{
		{Steps: 5, EpisodeReturn: math.NaN()}, {Steps: 11, EpisodeReturn: 2}, {Steps: 20, EpisodeReturn: 4}, {Steps: 400, EpisodeReturn: 9},
	}, 400)
	if want := slices.Concat([]float64{2}, slices.Repeat([]float64{3}, 38), []float64{9}); *first != 2 || !slices.Equal(curve, want) {
		t.Errorf("got %v and %v", *first, curve)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	p := mustRead(t, "envs = '=A1'\nseeds = 2\n[grid]\nsteps = [1e6]")
	b := &batch{p.Candidates, p.all(), []*Outcome{{Return: -1.5, Steps: 7, Solved: new(true)}, {Error: " @SUM(1,\n2)"}}}
	var got strings.Builder
	if err := p.writeCSV(&got, b); err != nil {
		t.Fatal(err)
	}
	want := "env,seed,steps_budget,return,steps,solved,train_seconds,error,run\n" +
		"'=A1,0,1000000,-1.5,7,true,0.000000,," + b.trials[0].Run + "\n" +
		`'=A1,1,1000000,,0,false,0.000000,"'@SUM(1, 2)",` + b.trials[1].Run + "\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestReport(t *testing.T) {
	p := mustRead(t, "envs = ["+strconv.Quote(pagetest.Markup)+", 'broken']\nseeds = 3\n[grid]\ncritic.eta = [1, 0.5]")
	b := &batch{p.Candidates, p.all(), outcomes(1, 2, 3, lost, lost, lost, 4, 5, 9, lost, lost, lost)}
	s := summarise(p, b.outcomes)
	s.confirm(outcomes(4, 5, 6, lost, lost, lost))
	s.listFailures(b)
	if data, err := json.Marshal(s); err != nil || !strings.Contains(string(data), `"broken":{"high":null,"low":null,"value":null}`) {
		t.Errorf("JSON: %s, %v", data, err)
	}
	path := filepath.Join(t.TempDir(), ReportFile)
	if err := s.page().Save(path); err != nil {
		t.Fatal(err)
	}
	view := pagetest.Check(t, path)
	for _, want := range []string{pagetest.Markup, "Winner: critic.eta=0.5", "6 trials failed", "5.000 [4.000, 6.000]"} {
		if !strings.Contains(view.Text, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if view.Charts != 4 { // the score, the improvement, and the return and curves of the task that ran
		t.Errorf("%d charts", view.Charts)
	}
}

// BenchmarkTenThousand plans and reports 10,000 trials, in each shape that they can take.
func BenchmarkTenThousand(b *testing.B) {
	rng, returns := rand.New(rand.NewPCG(1, 1)), make([]float64, 10_000)
	for i := range returns {
		returns[i] = rng.NormFloat64()
	}
	for _, seeds := range []int{1, 50, 2500} {
		b.Run(fmt.Sprint(seeds, " seeds"), func(b *testing.B) {
			for b.Loop() {
				p := mustRead(b, fmt.Sprintf("envs = ['A', 'B']\nseeds = %d\nsamples = %d\n[search]\nsteps.linear = [1, 1e9]", seeds, 5000/seeds))
				s := summarise(p, outcomes(returns[:len(p.all())]...))
				s.confirm(outcomes(returns[:2*len(p.FreshSeeds)]...))
				if err := s.page().Write(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
