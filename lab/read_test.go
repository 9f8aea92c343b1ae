package lab

import (
	"reflect"
	"strings"
	"testing"
)

const small = `{
"gamma": 0.9,
"transitions": [
  [[0.5, 0.5], [1, 0]],
  [[0, 1],
   [0.25, 0.75]]],
"rewards": [[1, 0],
  [1000000, -2]],
"features": [[1, 0],
  [0.6, 0.8]],
"start": [1, 0]
}`

func TestParseTakesFilesAsPeopleSaveThem(t *testing.T) {
	want := must(Parse([]byte(small))).Definition
	for _, file := range []string{
		"\ufeff" + small, strings.ReplaceAll(small, "\n", "\r\n") + "\r\n", strings.ReplaceAll(small, "1000000", "1e6"),
		strings.ReplaceAll(small, "1000000", "1.0E+06"), strings.ReplaceAll(small, " ", "\t"),
	} {
		if m, err := Parse([]byte(file)); err != nil || !reflect.DeepEqual(m.Definition, want) {
			t.Errorf("%q: %v", file, err)
		}
	}
	if m, err := Parse([]byte(strings.Replace(small, `"start": [1, 0]`, `"start": null`, 1))); err != nil || m.Start[1] != 0.5 {
		t.Errorf("a null start: %v", err)
	}
}

func TestParseNamesTheLineAndTheEntry(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"0.75", "0.7", "line 6: transitions[1][1] sums to 0.95, not 1"},
		{"[0.25, 0.75]", "[-0.25, 1.25]", "line 6: transitions[1][1][0] is -0.25"},
		{"[0.25, 0.75]", "[1]", "line 6: transitions[1][1] has length 1, and needs 2"},
		{", [1, 0]],", "],", "line 5: transitions[1] has length 2, and needs 1"},
		{"[0.25, 0.75]", "1", "line 6: transitions[1][1] must be a list of numbers"},
		{"[[0.5, 0.5], [1, 0]],\n  [[0, 1],\n   [0.25, 0.75]]", "[[1, 0], [1, 0]],\n[[0, 1], [0, 1]]", "no unique stationary distribution"},
		{"0.9", "1", "line 2: gamma is 1"},
		{"0.9", "0", "line 2: gamma is 0"},
		{"0.9", `"0.9"`, "line 2: gamma must be a finite number"},
		{"-2", "null", "line 8: rewards[1][1] must be a finite number"},
		{"-2", "1e999", "line 8: rewards[1][1] must be a finite number"},
		{"-2", "1e13", "line 8: rewards[1][1] is 1e+13"},
		{"-2", "NaN", "line 8: not JSON"},
		{"1000000", "1_000_000", "line 8: not JSON: invalid character '_'"},
		{", -2", "", "line 8: rewards[1] has length 1"},
		{"0.8", "0.9", "line 10: features[1] has norm 1.08"},
		{"[0.6, 0.8]", "[0.6, 0]", "line 9: features are linearly dependent: column 1"},
		{"[0.6, 0.8]", "[0.6]", "line 10: features[1] has length 1"},
		{"[[1, 0],\n  [0.6, 0.8]]", "[]", "line 9: features is empty"},
		{`"start": [1, 0]`, `"start": []`, "line 11: start has length 0"},
		{`"start": [1, 0]`, `"start": [1, 1]`, "line 11: start sums to 2"},
		{`"start": [1, 0]`, `"start": [1, 0],`, "not JSON"},
		{`"start": [1, 0]`, `"gamma": 0.5`, `line 11: the key "gamma" appears twice`},
		{`"start": [1, 0]`, `"start": [` + strings.Repeat("0,", MaxStates) + "1]", "line 11: start passes the limit of 2000 states"},
		{"rewards", "Reward", `line 7: unknown key "Reward": did you mean "rewards"?`},
		{`"gamma": 0.9,`, "", `"gamma" is missing`},
		{"\n}", "\n}\n{}", "line 13: more text"},
		{"\n}", "", "line 11: not JSON"},
		{small, "", "empty"},
		{small, "[]", "JSON object"},
		{small, "\xff\xfe{\x00", "UTF-16"},
		{small, `{"gamma": 0.9, "transitions": [], "rewards": []}`, "transitions is empty"},
	} {
		if _, err := Parse([]byte(strings.Replace(small, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestLogitsMustFitTheMDP(t *testing.T) {
	m := must(Parse([]byte(small)))
	for file, want := range map[string]string{
		"[[0, 1]]":        "line 1: logits has length 1, and needs 2",
		"[[0, 1],\n[0]]":  "line 2: logits[1] has length 1",
		`{"logits": [1]}`: "logits must be a list of lists of numbers",
		"[]":              "logits has length 0",
	} {
		if _, err := m.parseLogits([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(small))
	f.Fuzz(func(t *testing.T, file []byte) {
		if m, err := Parse(file); (m == nil) == (err == nil) {
			t.Errorf("got %v and %v", m, err)
		} else if err == nil {
			_, _ = Solve(t.Context(), m, SolveSettings{}) // it may refuse, and must not panic
		}
	})
}
