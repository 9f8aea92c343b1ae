package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/slurm"
)

// silenceLimit is how long the controller may be out of reach before the sweep stops following it.
const silenceLimit = 5 * time.Minute

// queuedArray returns the name of the folder's array if it is still in the queue, and else forgets it.
func queuedArray(dir string) (string, error) {
	path := filepath.Join(dir, queuedFile)
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	status, err := slurm.Query(string(name))
	switch {
	case err != nil:
		return "", fmt.Errorf("%w\nThe array %s may still be in the queue. If it is not, delete %s", err, name, path)
	case status.Queued():
		return string(name), nil
	}
	return "", forgetArray(dir, string(name))
}

func forgetArray(dir, name string) error {
	// The copy only takes room, and a network file system may hold on to it.
	_ = os.RemoveAll(filepath.Join(dir, arraysFolder, filepath.Base(name), binFolder))
	return os.Remove(filepath.Join(dir, queuedFile))
}

// A watch follows arrays through the queue, and trials through the folder.
type watch struct {
	dir, name string
	total     int
	missing   []Trial
	progress  func(done int, note string)
}

// follow returns once the array has left the queue. An interrupt cancels it, and
// waits for its trials to save.
func (w *watch) follow(ctx context.Context, say func(string, ...any)) (slurm.Status, error) {
	began, heard, interrupt := time.Now(), time.Now(), ctx.Done()
	for {
		// A busy controller is asked less often as the job goes on.
		select {
		case <-time.After(min(max(time.Since(began)/20, 500*time.Millisecond), 30*time.Second)):
		case <-interrupt:
			say("Cancelling the array %s.", w.name)
			if err := slurm.Cancel(w.name); err != nil {
				return slurm.Status{}, err
			}
			began, interrupt = time.Now(), nil
		}
		status, err := slurm.Query(w.name)
		if err != nil {
			if time.Since(heard) < silenceLimit {
				continue
			}
			return status, fmt.Errorf("%w\nThe array %s is left in the queue", err, w.name)
		}
		heard = time.Now()
		w.look(status)
		if !status.Queued() {
			return status, cmp.Or(forgetArray(w.dir, w.name), ctx.Err())
		}
	}
}

func (w *watch) look(status slurm.Status) {
	w.missing = slices.DeleteFunc(w.missing, func(t Trial) bool {
		o, _ := readOutcome(filepath.Join(w.dir, t.Run)) // what cannot be read is missing
		return o != nil
	})
	note := fmt.Sprintf("tasks: %d running, %d waiting", status.Running, status.Waiting)
	if status.Running == 0 && status.Waiting > 0 && status.Reason != "None" {
		note += " (" + status.Reason + ")"
	}
	w.progress(w.total-len(w.missing), note)
}

// logged grows whenever a missing trial gets further.
func (w *watch) logged() (bytes int64) {
	for _, t := range w.missing {
		if info, err := os.Stat(filepath.Join(w.dir, t.Run, rundir.MetricsFile)); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
