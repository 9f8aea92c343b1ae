package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// recode takes a value through JSON.
func recode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// matches holds each number of decoded JSON to 1e-9.
func matches(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			matches(t, path+"."+key, object[key], want[key])
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			t.Fatalf("%s has length %d, want %d", path, len(list), len(want))
		}
		for i := range want {
			matches(t, fmt.Sprintf("%s[%d]", path, i), list[i], want[i])
		}
	case float64:
		if x, ok := got.(float64); !ok || math.Abs(x-want) > 1e-9*max(1, math.Abs(want)) {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	default:
		if got != want {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	}
}

func TestSolveMatchesTheReference(t *testing.T) {
	paths, _ := filepath.Glob("testdata/mdp-*.expected.json")
	if len(paths) == 0 {
		t.Fatal("no reference files")
	}
	for _, path := range paths {
		m := must(Load(strings.Replace(path, ".expected", "", 1)))
		expected := recode[struct {
			Policies []map[string]any
			Optimal  any
		}](t, must(os.ReadFile(path)))
		for _, policy := range expected.Policies {
			var settings SolveSettings
			if policy["name"] == "given" {
				settings.Logits = must(m.parseLogits(must(json.Marshal(policy["logits"]))))
			}
			for _, horizon := range policy["horizons"].([]any) {
				want := map[string]any{"optimal": expected.Optimal}
				maps.Copy(want, policy)
				maps.Copy(want, horizon.(map[string]any))
				delete(want, "horizons")
				settings.Horizon = int(want["T"].(float64))
				matches(t, path, recode[any](t, must(json.Marshal(must(Solve(t.Context(), m, settings))))), want)
			}
		}
	}
}

func TestSolveSaysWhenAssumption2Fails(t *testing.T) {
	for reason, file := range map[string]string{
		"period 2":       `{"gamma": 0.9, "transitions": [[[0,1]], [[1,0]]], "rewards": [[1], [0]]}`,
		"leaves state 0": `{"gamma": 0.9, "transitions": [[[0.5,0.5]], [[0,1]]], "rewards": [[1], [0]]}`,
	} {
		m := must(Parse([]byte(file)))
		s := must(Solve(t.Context(), m, SolveSettings{}))
		got := recode[map[string]any](t, must(json.Marshal(s)))
		if s.Assumption2.Holds || !strings.Contains(s.Assumption2.Reason, reason) || got["least_T"] != nil || s.Constants.ByFormula != nil {
			t.Errorf("want %q and no least T or bound, got %+v", reason, s)
		}
		if _, err := Rate(t.Context(), m, RateSettings{Horizon: Prescribed}); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("Rate with a prescribed T: %v", err)
		}
	}
}

func TestSolveTakesDegenerateInput(t *testing.T) {
	drift := must(Chain(150, 0.001, 0.9))
	rightward := newTable(drift.States, 2)
	for _, row := range rightward {
		row[1] = 1e6
	}
	for name, c := range map[string]struct {
		m      *MDP
		logits [][]float64
	}{
		"one state":    {must(Parse([]byte(`{"gamma": 0.5, "transitions": [[[1]]], "rewards": [[0]]}`))), nil},
		"huge logits":  {must(Chain(3, 0, 0.9)), [][]float64{{1e4, 0}, {0, 0}, {0, 1e4}}},
		"μ underflows": {drift, rightward},
	} {
		s, err := Solve(t.Context(), c.m, SolveSettings{Logits: c.logits})
		if err == nil {
			_, err = json.Marshal(s)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// With γ = 1/2, T = 1, R_r = R_w = 1 and two actions, the formulas can be followed by hand.
func TestTheoryByHand(t *testing.T) {
	b := must(Chain(2, 0, 0.5)).Bounds(1, 1)
	got := b.Theory(Extremes{Sigma: 0.25, C2: 2, L: 2}, math.Sqrt2, 2, 0.5, 100)
	rg, rh := 2.5, 2.5*math.Sqrt2
	c3, c4, c5 := (3+2*math.Sqrt2)*rg, (11.5+1.25)*rg, 1.0+18+12+16
	bound := 4 * ((2.5+(2*c3+2*math.Sqrt2+rh)*rh*c5+(2*c4+rg*rg)*c5*c5+5*rh*rh)/10 + 2*rg*c5/100)
	matches(t, "constants",
		[]any{b.Rg, b.Rh, b.GStar(0.25), b.LStar(0.25, 2), float64(got.C3), float64(got.C4), float64(got.C5), float64(got.Bound)},
		[]any{rg, rh, 10 * math.Sqrt2, 27 * 4 * math.Sqrt2 / 2, c3, c4, c5, bound})
}

func BenchmarkSolve500(b *testing.B) {
	oneHot := must(Garnet(seeded(1), 500, 10, 500, 0.95))
	for name, m := range map[string]*MDP{
		"dense":        oneHot,
		"sparse":       must(Garnet(seeded(1), 500, 10, 2, 0.99)),
		"chain":        must(Chain(500, 0.1, 0.999)),
		"50 features":  must(oneHot.WithRandomFeatures(seeded(2), 50, 100)),
		"499 features": must(oneHot.WithRandomFeatures(seeded(2), 499, 100)),
	} {
		file := must(json.Marshal(m.Definition))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(json.Marshal(must(Solve(b.Context(), must(Parse(file)), SolveSettings{}))))
			}
		})
	}
}
