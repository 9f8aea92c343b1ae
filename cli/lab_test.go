package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const labMDP = "../lab/testdata/mdp-biased.json"

func runLab(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	status = (&app{ctx: t.Context(), stdout: &out, stderr: &messages}).run(append([]string{"lab"}, args...))
	return status, out.String(), messages.String()
}

func labJSON(t *testing.T, args ...string) (result map[string]any) {
	t.Helper()
	status, stdout, stderr := runLab(t, append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &result); status != 0 || err != nil {
		t.Fatalf("%v: status %d, %v: %s", args, status, err, stderr)
	}
	return result
}

func labFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLabSolveTakesItsFlags(t *testing.T) {
	got := labJSON(t, "solve", labMDP, "--horizon", "1", "--beta", "0.1", "--logits", labFile(t, "[[-50, 50], [-50, 50]]"))
	if reward := got["J_mu"].(float64); got["name"] != "given" || got["T"] != 1.0 || got["least_T"] != 11.0 || reward < 0.6299 || reward > 0.6301 {
		t.Errorf("got %v", got)
	}
}

func TestLabRateTakesItsFlags(t *testing.T) {
	got := labJSON(t, "rate", labMDP, "--horizon", "3", "--eta", "1", "--alpha-scale", "2", "--beta-ratio", "4", "--seeds", "1", "--frames", "1e2,1_000")
	for key, want := range map[string]float64{"T": 3, "eta1": 1, "a": 2, "c": 4, "runs": 1} {
		if got[key] != want {
			t.Errorf("%s = %v, want %v", key, got[key], want)
		}
	}
	if total := got["total"].(map[string]any); got["K"].([]any)[1] != 1000.0 || total["slope"] == nil || total["slope_standard_error"] != nil {
		t.Errorf("one run has a slope and no spread: %v", got)
	}
}

func TestLabSaysWhatItFound(t *testing.T) {
	periodic := labFile(t, `{"gamma": 0.9, "transitions": [[[0,1]], [[1,0]]], "rewards": [[1], [0]]}`)
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"solve", labMDP}, 0, "Assumption 2 holds"},
		{[]string{"solve", labMDP}, 0, "lower estimates"},
		{[]string{"solve", periodic}, 0, "Assumption 2 fails: the chain has period 2"},
		{[]string{"solve", labMDP, "--radius", "1"}, 0, "Raise --radius"},
		{[]string{"rate", labMDP, "--frames", "100,300", "--horizon", "corollary"}, 0, "slope"},
		{[]string{"rate", periodic, "--frames", "10"}, 0, "Assumption 2 fails"},
		{[]string{"solve", labFile(t, `{"gama": 0.9}`)}, 1, `file.json: line 1: unknown key "gama"`},
		{[]string{"solve", labMDP, "--logits", labFile(t, "[[0, 0]]")}, 1, "logits has length 1"},
		{[]string{"solve", "missing.json"}, 1, "missing.json"},
		{[]string{"solve", labMDP, "--horizon", "0"}, 2, "--horizon is 0"},
		{[]string{"solve", labMDP, "--horizon", "1M"}, 2, "--horizon is 1000000"},
		{[]string{"rate", labMDP, "--horizon", "long"}, 2, "or corollary"},
		{[]string{"rate", labMDP, "--eta", "0"}, 2, "--eta is 0"},
		{[]string{"rate", labMDP, "--eta", "2"}, 2, "--eta is 2"},
		{[]string{"rate", labMDP, "--frames", "0,10"}, 2, "--frames is 0"},
	} {
		if status, stdout, stderr := runLab(t, c.args...); status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%v: want status %d and %q, got %d and:\n%s%s", c.args, c.status, c.want, status, stdout, stderr)
		}
	}
}

func TestLabPaperOverwritesOnlyWhenAsked(t *testing.T) {
	dir := t.TempDir()
	page := filepath.Join(dir, "index.html")
	if err := os.WriteFile(page, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	status, _, stderr := runLab(t, "paper", "--quick", "--out", dir)
	if kept, _ := os.ReadFile(page); status == 0 || !strings.Contains(stderr, "--force") || string(kept) != "mine" {
		t.Fatalf("status %d, the file holds %.20q: %s", status, kept, stderr)
	}
	got := labJSON(t, "paper", "--quick", "--out", dir, "--force")
	if written, _ := os.ReadFile(page); got["page"] != page || !strings.Contains(string(written), "Corollary 1") {
		t.Errorf("got %v", got)
	}
	t.Chdir(dir)
	for _, want := range []string{"lab-paper", "lab-paper-2"} {
		if got, err := new(labPaperCmd).folder(); got != want || err != nil {
			t.Errorf("the default folder is %q, %v; want %q", got, err, want)
		}
	}
}
