package sweep_test

import (
	"bytes"
	"encoding"
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/cli"
	"github.com/hba2c/hba2c/envs"
)

// The tests run this binary as a user's own program, with tasks of its own.
func TestMain(m *testing.M) {
	if os.Getenv("SWEEP_TEST_MAIN") == "" {
		os.Exit(m.Run())
	}
	cli.Main(
		cartPole("Slow", func(steps int) float64 {
			if steps%50 == 0 && exists("brake") {
				time.Sleep(50 * time.Millisecond)
			}
			return 1
		}),
		breaks("Panics", func() float64 { panic("the pole snapped") }),
		breaks("Exits", func() float64 { os.Exit(3); return 0 }),
		breaks("Crashes", func() float64 { go panic("off the rails"); time.Sleep(time.Minute); return 0 }),
		breaks("NaN", math.NaN),
	)
}

// A twist is CartPole with another name, and a reward that may do anything.
type twist struct {
	stateful
	name   string
	reward func(steps int) float64
	steps  int
}

type stateful interface {
	hba2c.Env
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func cartPole(name string, reward func(steps int) float64) func() *twist {
	return func() *twist { return &twist{stateful: envs.CartPole().(stateful), name: name, reward: reward} }
}

// breaks is a task that goes wrong until there is a file named mended.
func breaks(name string, how func() float64) func() *twist {
	return cartPole(name, func(steps int) float64 {
		if steps == 20 && !exists("mended") {
			return how()
		}
		return 1
	})
}

func (e *twist) Spec() hba2c.Spec {
	spec := e.stateful.Spec()
	spec.Name = e.name
	return spec
}

func (e *twist) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	_, end, err := e.stateful.Step(a, obs)
	e.steps++
	return e.reward(e.steps), end, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A desk is a folder in which a test types commands.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return &desk{T: t, dir: t.TempDir(), env: append(os.Environ(), "SWEEP_TEST_MAIN=1")}
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(names ...string) string { return filepath.Join(d.dir, filepath.Join(names...)) }

func (d *desk) write(name, text string) { d.must(os.WriteFile(d.path(name), []byte(text), 0o666)) }

func (d *desk) read(names ...string) string {
	d.Helper()
	data, err := os.ReadFile(d.path(names...))
	d.must(err)
	return string(data)
}

// A process is a command that has been started.
type process struct {
	*exec.Cmd
	desk           *desk
	stdout, stderr bytes.Buffer
}

func (d *desk) start(args ...string) *process {
	self, err := os.Executable()
	d.must(err)
	p := &process{Cmd: exec.CommandContext(d.Context(), self, args...), desk: d}
	p.Dir, p.Env = d.dir, d.env
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	d.must(p.Start())
	return p
}

// ends waits for that exit status, with those words among the messages, and returns stdout.
func (p *process) ends(status int, words ...string) string {
	p.desk.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != status {
		p.desk.Fatalf("%q: %v, want status %d\n%s", p.Args[1:], err, status, &p.stderr)
	}
	for _, want := range words {
		if !strings.Contains(p.stderr.String(), want) {
			p.desk.Fatalf("%q does not say %q:\n%s", p.Args[1:], want, &p.stderr)
		}
	}
	return p.stdout.String()
}

func (d *desk) await(what string, holds func() bool) {
	d.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("waited in vain for %s", what)
		}
	}
}

// trialFiles returns a file of each trial in out that has it.
func (d *desk) trialFiles(out, name string) (texts []string) {
	runs, _ := os.ReadDir(d.path(out, "trials"))
	for _, run := range runs {
		if data, err := os.ReadFile(d.path(out, "trials", run.Name(), name)); err == nil {
			texts = append(texts, string(data))
		}
	}
	return texts
}

// awaitMidway waits until that many unfinished trials have logged some steps.
func (d *desk) awaitMidway(out string, trials int) {
	d.await("trials to get under way", func() bool {
		begun := slices.DeleteFunc(d.trialFiles(out, "metrics.csv"), func(text string) bool { return strings.Count(text, "\n") < 2 })
		return len(begun) >= trials
	})
}

func (d *desk) resumed(out string) int {
	return strings.Count(strings.Join(d.trialFiles(out, "output.log"), ""), "Resumed at step")
}

func (d *desk) rows(out, table string) (rows []map[string]string) {
	records, err := csv.NewReader(strings.NewReader(d.read(out, table))).ReadAll()
	d.must(err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// sameResults compares two sweeps in all but their times.
func (d *desk) sameResults(a, b string) {
	d.Helper()
	describe := func(out string) (lines []string) {
		for _, row := range append(d.rows(out, "results.csv"), d.rows(out, "fresh.csv")...) {
			lines = append(lines, row["run"], row["return"], row["steps"], row["solved"], row["error"], d.read(out, row["run"], "policy.safetensors"))
		}
		return append(lines, d.read(out, "best.toml"))
	}
	if !slices.Equal(describe(a), describe(b)) {
		d.Errorf("the sweeps differ:\n%s\n%s", d.read(a, "results.csv"), d.read(b, "results.csv"))
	}
}
