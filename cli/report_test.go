package cli

import (
	"bytes"
	"image/gif"
	"os"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/testtools"
)

// reportSession runs command lines in a folder of its own.
type reportSession struct {
	*testing.T
	tasks []func() hba2c.Env
}

func newReportSession(t *testing.T) *reportSession {
	t.Chdir(t.TempDir())
	return &reportSession{t, envs.All()}
}

func (s *reportSession) run(status int, says, line string, more ...string) {
	s.Helper()
	out, err := os.Create("output") // a file, since Python writes to it too
	if err != nil {
		s.Fatal(err)
	}
	defer out.Close()
	a := &app{ctx: s.Context(), stdout: out, stderr: out, program: "hba2c", tasks: s.tasks}
	got := a.run(append(strings.Fields(line), more...))
	if text, _ := os.ReadFile("output"); got != status || !bytes.Contains(text, []byte(says)) {
		s.Fatalf("%s: want status %d and %q, got %d:\n%s", line, status, says, got, text)
	}
}

func (s *reportSession) has(path, text string) {
	s.Helper()
	if data, err := os.ReadFile(path); !bytes.Contains(data, []byte(text)) {
		s.Errorf("%s lacks %q (%v)", path, text, err)
	}
}

func (s *reportSession) isFilm(path string) {
	s.Helper()
	data, _ := os.ReadFile(path) // DecodeAll fails without it
	if g, err := gif.DecodeAll(bytes.NewReader(data)); err != nil || len(g.Image) < 2 {
		s.Errorf("%s is not an animation (%v)", path, err)
	}
}

func TestReportAndGIF(t *testing.T) {
	s := newReportSession(t)
	s.run(0, "", "train CartPole-v1 --steps 3000 --out a")
	s.run(0, "", "train Pendulum-v1 --steps 30k --set critic.radius=1 --out b")
	s.run(0, "report.html", "report a")
	s.has("a/report.html", "data:image/gif")
	s.run(0, `"title":"The critic explains nothing."`, "report a b --json --no-animation --out new/page.html")
	s.has("new/page.html", "2 runs on 2 tasks")
	s.run(0, "Return", "eval a/policy.safetensors --episodes 1 --gif a.gif")
	s.isFilm("a.gif")

	s.run(statusFailure, "missing", "report a missing")
	s.run(statusFailure, "not a run folder", "report new")
	s.run(statusFailure, "needs run folders", "report a/policy.safetensors")
	s.run(statusUsage, "a run's own files", "report a --out a/policy.safetensors")
	s.run(statusUsage, "does not end in .gif", "eval a --gif a/report.html")
	if err := os.WriteFile("report.html", []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	s.run(statusUsage, "not an earlier report", "report a b")
	s.has("report.html", "mine")

	s.tasks = []func() hba2c.Env{envs.Acrobot}
	s.run(0, "no animation", "report a")
	s.has("a/report.html", "unknown task")
}

func TestReportFilmsGymnasium(t *testing.T) {
	python := testtools.Python(t, "gymnasium", "pygame")
	s := newReportSession(t)
	s.run(0, "", "train gym:CartPole-v1 --steps 500 --set eval_episodes=2 --out a --python", python)
	s.run(0, "Return", "eval a --episodes 1 --gif a.gif --python", python)
	s.isFilm("a.gif")
	s.run(0, "report.html", "report a --python", python)
	s.has("a/report.html", "data:image/gif")
	s.run(0, "no animation", "report a --python no-such-python")
	s.has("a/report.html", "no-such-python")
}
