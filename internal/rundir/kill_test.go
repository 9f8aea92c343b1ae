//go:build unix

package rundir_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hba2c/hba2c/internal/rundir"
)

func TestKilledAtRandomMoments(t *testing.T) { stopAtRandom(t, syscall.SIGKILL, 20) }

// Some of these stops fall inside an evaluation, and must add no row.
func TestTerminatedAtRandomMoments(t *testing.T) { stopAtRandom(t, syscall.SIGTERM, 8) }

func stopAtRandom(t *testing.T, signal syscall.Signal, killsEach int) {
	for seed, train := range [][]string{
		{"Pendulum-v1", "--steps", "60k", "--set", "eval_episodes=16"},
		{"Acrobot-v1", "--steps", "60k", "--target", "-90", "--set", "eval_every=3000"},
		{"CartPole-v1", "--steps", "20k", "--preset", "paper", "--set", "eval_episodes=16"},
	} {
		t.Run(train[0], func(t *testing.T) {
			rng, began := rand.New(rand.NewPCG(uint64(seed), 0)), time.Now()
			want := leftAlone(t, train)
			length := time.Since(began)
			for kills := 0; kills < killsEach; {
				dir := filepath.Join(t.TempDir(), "run")
				kills += killUntilDone(t, dir, train, signal, length, rng)
				sameRun(t, dir, want)
			}
		})
	}
}

// killUntilDone kills and resumes a run until it ends by itself. It counts the
// kills that hit a run, and not a process that had yet to make one.
func killUntilDone(t *testing.T, dir string, train []string, signal syscall.Signal, window time.Duration, rng *rand.Rand) (kills int) {
	var reached int64
	for {
		args := []string{"resume", dir}
		if rundir.CheckFree(dir) == nil {
			args = into(dir, train, often...)
		}
		p := launch(t, args...)
		timer := time.AfterFunc(time.Duration(rng.Int64N(int64(window))), func() { _ = p.Process.Signal(signal) }) // it may have ended
		err := p.Wait()
		if timer.Stop(); err == nil {
			return kills
		}
		if p.ProcessState.Exited() && p.ProcessState.ExitCode() != 130 || strings.Contains(p.output.String(), "Note:") {
			t.Fatalf("%q: %v\n%s", args, err, &p.output)
		}
		before := reached
		if rundir.CheckFree(dir) != nil {
			kills++
			reached = savedSteps(t, dir)
			launch(t, "eval", dir, "--episodes", "1").expect(t, 0, "Return")
		}
		if reached < before {
			t.Fatalf("the checkpoint went back from step %d to %d", before, reached)
		} else if reached == before { // so that a slow machine also gets to the end
			window += window / 8
		}
	}
}

func TestSignalsSaveAndSayHowToResume(t *testing.T) {
	train := []string{"Pendulum-v1", "--steps", "300k", "--threads", "1"}
	dir := filepath.Join(t.TempDir(), "it's a $run")
	program := filepath.Join(t.TempDir(), "hba2c") // this binary's own path looks like that of `go run`
	must(t, os.Symlink(os.Args[0], program))
	p := launchProgram(t, program, into(dir, train, often...)...)
	var steps int64
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		awaitProgress(t, dir, steps)
		must(t, p.Process.Signal(signal))
		output := p.expect(t, 130, "interrupted")
		steps = savedSteps(t, dir)
		_, advice, _ := strings.Cut(output, "To carry on:")
		p = launchProgram(t, "sh", "-c", "exec "+strings.TrimSpace(advice))
	}
	p.expect(t, 0)
	sameRun(t, dir, leftAlone(t, train))
}

// With the default timer, only the signal can have saved anything beyond step 0.
func TestALockedRunIsLeftAloneUntilASignalSavesIt(t *testing.T) {
	dir, train := t.TempDir(), []string{"CartPole-v1", "--steps", "1e12", "--threads", "1", "--set", "checkpoint_seconds=1000"}
	first := launch(t, into(dir, train)...)
	for began := time.Now(); len(timelessRows(t, dir)) == 0; time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("no row was written")
		}
	}
	launch(t, "resume", dir).expect(t, 1, "in use by another process")
	launch(t, into(dir, train)...).expect(t, 1, "already holds a run")
	launch(t, "eval", dir, "--episodes", "1").expect(t, 0, "Return")
	launch(t, "report", dir).expect(t, 0, "report.html")
	must(t, first.Process.Signal(syscall.SIGINT))
	first.expect(t, 130, "saved at step")
	rows, err := rundir.ReadMetrics(dir)
	if must(t, err); savedSteps(t, dir) < rows[len(rows)-1].Steps {
		t.Errorf("the checkpoint is at step %d, and the last row at %d", savedSteps(t, dir), rows[len(rows)-1].Steps)
	}
}

// Ctrl-C also ends the tee in `train 2>&1 | tee log`, and the run has yet to save.
func TestARunOutlivesTheReaderOfItsProgress(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "train", "CartPole-v1", "--steps", "4000", "--out", dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), asCommand+"=1"), writer
	if must(t, cmd.Run()); savedSteps(t, dir) != 4000 {
		t.Error("the run was not saved")
	}
}
