package claims

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/page/pagetest"
	"github.com/hba2c/hba2c/lab"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// The bounds of Lemmas 1, 2 and 4, and (19) to (21), on every frame of the product's update.
func TestLemmasHoldOnRandomMDPs(t *testing.T) {
	reached := map[inequality]float64{}
	for seed := range uint64(150) {
		a := must(auditRandomRun(rand.New(rand.NewPCG(seed, 1))))
		for i, share := range a.worst {
			if reached[i] = max(reached[i], share); !(share <= 1+1e-4) {
				t.Errorf("seed %d: %s reaches %v of its bound", seed, i, share)
			}
		}
	}
	for _, i := range inequalities {
		if reached[i] < 0.01 {
			t.Errorf("%s reaches only %v of its bound, so it is hardly tested", i, reached[i])
		}
	}
}

func TestALongChainBreaksTheFormulaForGStar(t *testing.T) {
	short, long := must(chainShares(4)), must(chainShares(128))
	if short.ofGStar > 1 || long.ofGStar < 1 || long.ofLStar > 1 {
		t.Errorf("got %+v and %+v", short, long)
	}
}

func TestRaceFindsTheKnownSpeedUp(t *testing.T) {
	s := &study{ctx: t.Context()}
	speedUp := func(condition float64, horizon, batch int) float64 {
		return cell{finishes: must(s.race(must(s.mapMDP(condition)), horizon, batch, etas))}.speedUp()
	}
	// Heavy ball gains about the root of the condition number, and loses on complex eigenvalues.
	if ill, noisy, round := speedUp(300, 4, exact), speedUp(3, 4, 8), speedUp(ring, 1, exact); ill < 5 || ill > 20 || !(noisy < pays) || round > 1 {
		t.Errorf("speed-ups %v, %v and %v", ill, noisy, round)
	}
}

func TestQuickReport(t *testing.T) {
	var last Progress
	report := must(Run(t.Context(), Settings{Quick: true, Progress: func(p Progress) { last = p }}))
	if last.Done != Experiments-1 {
		t.Errorf("the last progress was %+v", last)
	}
	if again := must(Run(t.Context(), Settings{Quick: true})); !slices.Equal(must(json.Marshal(report)), must(json.Marshal(again))) {
		t.Error("equal settings gave different reports")
	}
	dir := t.TempDir()
	if err := report.Save(dir); err != nil {
		t.Fatal(err)
	}
	plots := must(filepath.Glob(filepath.Join(dir, "*.svg")))
	for _, path := range plots {
		if err := xml.Unmarshal(must(os.ReadFile(path)), new(struct{})); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	view := pagetest.Check(t, filepath.Join(dir, PageFile))
	for _, claim := range []string{"Lemma 1", "Lemma 2", "Lemma 3", "Lemma 4", "Remark 2", "Theorem 1", "Theorem 2", "Corollary 1", "Acceleration"} {
		if !strings.Contains(view.Text, claim) {
			t.Errorf("the page lacks %s", claim)
		}
	}
	if view.Charts != len(plots) || strings.Contains(view.Text, "%!") {
		t.Errorf("%d charts for %d plots, in:\n%s", view.Charts, len(plots), view.Text)
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Run(ctx, Settings{Progress: func(Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// invented judges every claim on made-up measurements. Each is x times what is
// needed, so that a small x should pass every check and a large one none.
func invented(x float64) []Finding {
	a := audit{worst: map[inequality]float64{}}
	for _, i := range inequalities {
		a.worst[i] = x
	}
	againstFirst := func(y float64) []float64 {
		return append([]float64{1}, slices.Repeat([]float64{y}, len(frameLengths)-1)...)
	}
	bound := sides{measured: x * x * x, bound: x, atStart: 1}
	runs := theorems{{frames: 1, actor: bound, critic: bound, boundByEta: []float64{1, x}}}
	ratesOf := func(total float64) *lab.Rates {
		curve, trial := lab.Curve{Mean: []lab.Number{1}, Slope: lab.Number(-0.5 / x)}, lab.Trial{Errors: lab.Errors{Critic: total}}
		return &lab.Rates{Frames: []int64{1}, Horizons: []int{1}, Total: curve, Trials: [][]lab.Trial{{trial, trial}}}
	}
	slopes := []slope{{value: -0.5 / x}}
	cells := collect(batches, func(batch int) cell { return cell{batch: batch, finishes: []finish{{frames: 1}, {frames: x / 2}}} })
	with := arm{steps: []float64{x, x}}
	return []Finding{
		a.lemma1(), a.lemma2(), a.lemma4(),
		jacobians{[]shares{{x, x}}, []int{1}, []shares{{x, x}}}.lemma3(),
		horizons{{slack: []float64{1 / x}, stable: againstFirst(1 / x), errors: againstFirst(x)}}.remark2(),
		runs.theorem1(), runs.theorem2(),
		rates{ratesOf(1), ratesOf(1), slopes, slopes}.corollary1(runs),
		acceleration(runs, rivals{ratesOf(x), ratesOf(1), ratesOf(1)}, cells, taskResults{arms: [][]arm{{{steps: []float64{1, 1}}, with, with, with}}}),
		quadratic{paths: []path{{gainErr: x / 10, costErr: x / 4}}}.finding(),
		featureBias{biases: []float64{x / 20}, oneHot: [][]float64{checkpointFrames(1)}, constant: [][]float64{append([]float64{x}, checkpointFrames(1)...)}}.finding(),
	}
}

func TestEveryCheckCanPassAndFail(t *testing.T) {
	for x, want := range map[float64]Verdict{0.5: Holds, 2: Fails, math.NaN(): Fails} {
		for _, f := range invented(x) {
			if f.Verdict != want {
				t.Errorf("at %v %s %s: %+v", x, f.Claim, f.Verdict, f.Checks)
			}
		}
	}
	loose := theorems{{actor: sides{measured: 1, bound: 9, atStart: 2}}}.theorem1()
	mixed := newFinding("", "", Check{Passed: true}, Check{})
	if loose.Verdict != Vacuous || mixed.Verdict != InPart {
		t.Errorf("a loose bound %s, and mixed checks: %s", loose.Verdict, mixed.Verdict)
	}
}
