package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Runner finishes trials in a sweep's folder, and says now and then how many of them are over.
type Runner interface {
	Run(ctx context.Context, dir string, trials []Trial, progress func(done int, note string)) error
}

// StatusUnfinished is the exit status of a trial's process when Serve fails.
const StatusUnfinished = 75

// Grace is how long a trial's process may take to save, once it is told to stop.
const Grace = time.Minute

// A Local runs trials on this machine. Each has a process of its own, so that it
// shares nothing with the others, just as `train` would not, and crashes alone.
type Local struct {
	Command []string // which calls Serve, once the sweep's folder is added to it
	Jobs    int      // trials at a time; 0 fills the cores
	Cores   int      // 0 is all
}

// Run implements Runner.
func (l Local) Run(ctx context.Context, dir string, trials []Trial, progress func(int, string)) error {
	cores := cmp.Or(l.Cores, runtime.GOMAXPROCS(0))
	jobs := min(cmp.Or(l.Jobs, max(cores/max(trials[0].Config.Threads, 1), 1)), len(trials))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	var mu sync.Mutex
	done := 0
	for _, t := range trials {
		if running.Err() != nil {
			break
		}
		t.Config.Threads = cmp.Or(t.Config.Threads, max(cores/jobs, 1))
		group.Go(func() error {
			err := l.runTrial(running, dir, t)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				done++
				progress(done, "")
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// runTrial returns nil once the trial has an outcome, be it a failure.
func (l Local) runTrial(ctx context.Context, dir string, t Trial) error {
	run := filepath.Join(dir, t.Run)
	if o, err := readOutcome(run); o != nil || err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	if err := os.MkdirAll(run, 0o777); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(run, logFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	state, err := l.spawn(ctx, dir, t, log)
	if o, readErr := readOutcome(run); o != nil || readErr != nil {
		return readErr
	}
	switch {
	case interrupted(ctx):
		return ctx.Err()
	case state == nil:
		return err
	case state.ExitCode() == StatusUnfinished:
		return fmt.Errorf("the trial in %s could not go on: %s", run, lastWords(log))
	}
	o := Outcome{Error: strings.TrimSpace(fmt.Sprintf("its process ended (%v) %s", state, lastWords(log)))}
	return o.save(run)
}

// spawn runs a trial's process. The state is nil if it could not be started.
func (l Local) spawn(ctx context.Context, dir string, t Trial, log *os.File) (*os.ProcessState, error) {
	cmd := exec.CommandContext(ctx, l.Command[0], slices.Concat(l.Command[1:], []string{dir})...)
	cmd.Stdout, cmd.Stderr = log, log
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Not a signal: after Ctrl-C that would be its second, which ends it unsaved.
	cmd.Cancel, cmd.WaitDelay = input.Close, Grace
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = json.NewEncoder(input).Encode(t) // if it has died already, Wait says so
	err = cmd.Wait()
	return cmd.ProcessState, err
}

// lastWords finds in a log why its process ended: the head of a Go crash, or else the last line.
func lastWords(log *os.File) string {
	size, _ := log.Seek(0, io.SeekEnd) // without it, the exit status has to do
	tail := make([]byte, min(size, 1<<18))
	n, _ := log.ReadAt(tail, size-int64(len(tail)))
	lines := strings.Split(strings.TrimSpace(string(tail[:n])), "\n")
	for _, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return line
		}
	}
	return lines[len(lines)-1]
}
