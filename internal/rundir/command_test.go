//go:build unix

package rundir_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/cli"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/tensorboard"
)

const asCommand = "HBA2C_TEST_AS_COMMAND"

// TestMain lets this binary stand in for cmd/hba2c, whose main is the same line.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main[hba2c.Env]()
	}
	os.Exit(m.Run())
}

// A process is the command, with all that it prints.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func launch(t *testing.T, args ...string) *process {
	t.Helper()
	return launchProgram(t, os.Args[0], args...)
}

func launchProgram(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), program, args...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asCommand+"=1"), &p.output, &p.output
	must(t, p.Start())
	return p
}

// expect waits for an exit status, and for output that has all the texts.
func (p *process) expect(t *testing.T, status int, texts ...string) string {
	t.Helper()
	err := p.Wait()
	output := p.output.String()
	if p.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(output, s) }) {
		t.Fatalf("%q: want status %d and %q, got %v:\n%s", p.Args[1:], status, texts, err, output)
	}
	return output
}

// leftAlone trains with no disturbance, and returns the folder.
func leftAlone(t *testing.T, train []string) string {
	t.Helper()
	dir := t.TempDir()
	launch(t, into(dir, train)...).expect(t, 0)
	return dir
}

func into(dir string, train []string, more ...string) []string {
	return slices.Concat([]string{"train"}, train, []string{"--out", dir}, more)
}

// often makes the timer's checkpoints so frequent that many signals land inside one.
var often = []string{"--set", "checkpoint_seconds=0.004"}

// awaitProgress waits for a checkpoint beyond that step.
func awaitProgress(t *testing.T, dir string, steps int64) {
	t.Helper()
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		if saved, err := rundir.ReadCheckpoint(dir); err == nil && saved.Steps > steps {
			return
		}
	}
	t.Fatalf("%s never got beyond step %d", dir, steps)
}

func savedSteps(t *testing.T, dir string) int64 {
	t.Helper()
	saved, err := rundir.ReadCheckpoint(dir)
	if must(t, err); saved.Warning != "" {
		t.Fatal(saved.Warning)
	}
	return saved.Steps
}

// sameRun checks that a disturbed run ended as the one left alone, but for its clock times.
func sameRun(t *testing.T, got, want string) {
	t.Helper()
	if !bytes.Equal(read(t, got, rundir.PolicyFile), read(t, want, rundir.PolicyFile)) {
		t.Error("the policy differs from that of the run left alone")
	}
	rows, wantRows := timelessRows(t, got), timelessRows(t, want)
	if !slices.Equal(rows, wantRows) || len(rows) == 0 {
		t.Errorf("%d rows, want %d; unexpected: %q; missing: %q", len(rows), len(wantRows), without(rows, wantRows), without(wantRows, rows))
	}
	events := read(t, got, rundir.EventsFile)
	if records, size := tensorboard.Scan(bytes.NewReader(events), len(events)); records != 1+len(rows) || size != int64(len(events)) {
		t.Errorf("%d rows, but %d events in %d of %d bytes", len(rows), records-1, size, len(events))
	}
	if left, _ := filepath.Glob(filepath.Join(got, "*.tmp")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func timelessRows(t *testing.T, dir string) (lines []string) {
	t.Helper()
	rows, err := rundir.ReadMetrics(dir)
	must(t, err)
	for _, m := range rows {
		m.TrainSeconds, m.StepsPerSecond = 0, 0
		lines = append(lines, fmt.Sprint(m))
	}
	return lines
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
