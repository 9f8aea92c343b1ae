package cli

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/testtools"
)

// commandOutput returns the stdout of a command, or its stderr if it is meant to fail.
func commandOutput(t *testing.T, status int, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	a := &app{ctx: t.Context(), stdout: &stdout, stderr: &stderr, program: "hba2c", tasks: envs.All()}
	if got := a.run(args); got != status {
		t.Fatalf("%v: status %d, not %d\n%s", args, got, status, &stderr)
	}
	if status != 0 {
		return stderr.Bytes()
	}
	return stdout.Bytes()
}

func TestExportOverwritesOnlyModels(t *testing.T) {
	t.Chdir(t.TempDir())
	commandOutput(t, 0, "train", "CartPole-v1", "--steps", "2000", "--out", "run")
	read := func(path string) []byte {
		data, _ := os.ReadFile(path) // a missing file differs from any other
		return data
	}
	policy := read(filepath.Join("run", rundir.PolicyFile))
	for name, data := range map[string][]byte{"copy.onnx": policy, "notes.txt": []byte("mine"), "old.onnx": []byte("old"), "empty": nil} {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		source, target, want string
		status               int
	}{
		{"run", "run/policy.safetensors", "run's own files", statusUsage},
		{"run", "run/metrics.csv", "run's own files", statusUsage},
		{"run", "run", "is a folder", statusUsage},
		{"run", "", "needs the name", statusUsage},
		{"run", "notes.txt", "exists", statusUsage},
		{"copy.onnx", "./copy.onnx", "the policy itself", statusUsage},
		{"notes.txt", "old.onnx", "damaged", statusFailure},
		{"run", "missing/new.onnx", "missing", statusFailure},
	} {
		before := read(c.target)
		message := commandOutput(t, c.status, "export", c.source, "--onnx", c.target)
		if !strings.Contains(string(message), c.want) || !bytes.Equal(read(c.target), before) {
			t.Errorf("%s to %s: the file changed, or the message lacks %q: %s", c.source, c.target, c.want, message)
		}
	}
	commandOutput(t, 0, "export", "run", "--onnx", "old.onnx")
	commandOutput(t, 0, "export", "copy.onnx", "--onnx", "empty")
	if model := read("old.onnx"); !bytes.Contains(model, []byte("Gemm")) || !bytes.Equal(model, read("empty")) {
		t.Error("a run and its policy file give different models")
	}
}

func TestExportScoresTheSameInGymnasium(t *testing.T) {
	python := testtools.Python(t, "gymnasium", "onnxruntime")
	const episodes = 100
	for _, c := range []struct {
		env, steps string
		least      float64 // far above an untrained policy
	}{{"CartPole-v1", "30000", 400}, {"Pendulum-v1", "60000", -250}, {"gym:Taxi-v3", "150000", -150}} {
		t.Run(c.env, func(t *testing.T) {
			run, id := filepath.Join(t.TempDir(), "run"), strings.TrimPrefix(c.env, "gym:")
			commandOutput(t, 0, "train", c.env, "--steps", c.steps, "--out", run, "--python", python, "--threads", "1")
			commandOutput(t, 0, "export", run, "--onnx", run+".onnx")
			play := exec.Command(python, "testdata/play_onnx.py", run+".onnx", id, strconv.Itoa(episodes))
			play.Stderr = t.Output()
			played, err := play.Output()
			if err != nil {
				t.Fatal(err)
			}
			var got, want evalResult
			evaluated := commandOutput(t, 0, "eval", run, "--episodes", strconv.Itoa(episodes), "--python", python, "--json")
			if json.Unmarshal(played, &got) != nil || json.Unmarshal(evaluated, &want) != nil {
				t.Fatalf("not JSON: %s %s", played, evaluated)
			}
			// The two play different episodes.
			standardError := math.Hypot(got.ReturnStd, want.ReturnStd) / math.Sqrt(episodes)
			t.Logf("%.1f in ONNX Runtime, and %.1f with eval (± %.1f)", got.Return, want.Return, standardError)
			if math.Abs(got.Return-want.Return) > 4*standardError || got.Return < c.least {
				t.Fail()
			}
		})
	}
}
