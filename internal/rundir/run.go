package rundir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/settings"
)

// A Run is a Trainer that records itself in a locked folder.
type Run struct {
	Dir     string
	Trainer *hba2c.Trainer
	// Warnings are what the user should know about how the run was resumed.
	Warnings []string

	lock    *flock.Flock
	logs    *logs
	watcher hba2c.Recorder

	last    []byte // the newest good checkpoint
	savedAt time.Time
}

// Start takes over a new Trainer, and makes its run in dir, which must not hold one.
// If it fails, it closes the Trainer.
func Start(dir string, t *hba2c.Trainer) (*Run, error) {
	r := &Run{Dir: dir, Trainer: t}
	var err error
	if r.lock, err = Lock(dir); err == nil {
		err = CheckFree(dir)
	}
	if err == nil {
		// The checkpoint comes first: with it alone the run can be resumed.
		err = r.saveCheckpoint()
	}
	return r.open(err)
}

// An Opener returns the task that a run was trained on, given its checkpoint.
type Opener func(c *hba2c.Checkpoint) (newEnv func() hba2c.Env, err error)

// Resume carries on the run in dir from its newest good checkpoint.
func Resume(dir string, open Opener, opts hba2c.ResumeOptions) (*Run, error) {
	r := &Run{Dir: dir}
	return r.open(r.restore(open, opts))
}

func (r *Run) restore(open Opener, opts hba2c.ResumeOptions) (err error) {
	if CheckFree(r.Dir) == nil { // make no folder or lock where there is no run
		return fmt.Errorf("%s %w, so it is not a run folder", r.Dir, ErrNoCheckpoint)
	}
	if r.lock, err = Lock(r.Dir); err != nil {
		return err
	}
	saved, err := ReadCheckpoint(r.Dir)
	if err != nil {
		return err
	}
	newEnv, err := open(saved.Checkpoint)
	if err != nil {
		return err
	}
	if r.Trainer, err = hba2c.Resume(saved.Checkpoint, newEnv, opts); err != nil {
		return err
	}
	r.last = saved.data
	if saved.Warning != "" {
		r.Warnings = append(r.Warnings, saved.Warning)
	}
	if r.Trainer.NewEpisodes() && !r.Trainer.Finished() {
		r.Warnings = append(r.Warnings, "the environment's state was not saved, so the run starts new episodes, and will differ from one left alone")
	}
	if saved.Warning != "" || r.Trainer.Config().Steps != saved.Config.Steps { // a new budget must survive a kill
		return r.saveCheckpoint()
	}
	return nil
}

// open brings the other files in line with the checkpoint, or closes the run after a failure.
func (r *Run) open(err error) (*Run, error) {
	if err == nil {
		r.removeLeftovers()
		err = r.savePolicy()
	}
	if err == nil {
		err = atomicfile.Write(r.path(ConfigFile), func(w io.Writer) error {
			fmt.Fprintf(w, "# The settings of a run on %q. `train --config` takes this file; `resume` does not read it.\n\n", r.Trainer.Spec().Name)
			return settings.Write(w, r.Trainer.Config())
		})
	}
	if err == nil {
		r.logs, err = openLogs(r.Dir, r.Trainer.Steps())
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.savedAt = time.Now()
	return r, nil
}

// removeLeftovers removes what a kill in the middle of a write left behind.
func (r *Run) removeLeftovers() {
	entries, _ := os.ReadDir(r.Dir) // they do no harm if they stay
	for _, entry := range entries {
		for _, name := range Files {
			if atomicfile.IsLeftover(entry.Name(), name) {
				_ = os.Remove(r.path(entry.Name()))
			}
		}
	}
}

func (r *Run) path(name string) string { return filepath.Join(r.Dir, name) }

// Train runs to the end, or until ctx is cancelled, and saves whatever
// happens. The watcher may be nil.
func (r *Run) Train(ctx context.Context, watcher hba2c.Recorder) (hba2c.Result, error) {
	r.watcher = watcher
	result, err := r.Trainer.Run(ctx, recorder{r})
	var saveErr error
	switch _, unsaved := errors.AsType[*SaveError](err); {
	case errors.Is(err, hba2c.ErrDiverged): // the last checkpoint is the last good one
		saveErr = errors.Join(r.logs.sync(), r.savePolicy())
	case !unsaved:
		saveErr = r.save()
	}
	if saveErr != nil {
		err = errors.Join(err, &SaveError{saveErr})
	}
	return result, err
}

// A SaveError is a failure to write to the folder, such as a full disk.
type SaveError struct{ Err error }

func (e *SaveError) Error() string { return fmt.Sprintf("%v (the last checkpoint is whole)", e.Err) }
func (e *SaveError) Unwrap() error { return e.Err }

// save makes the rows durable before the checkpoint that they lead up to, so a
// resumed run never finds a gap.
func (r *Run) save() error {
	err := r.logs.sync()
	if err == nil {
		err = r.savePolicy()
	}
	if err == nil {
		err = r.saveCheckpoint()
	}
	r.savedAt = time.Now()
	return err
}

func (r *Run) savePolicy() error { return r.Trainer.Best().Save(r.path(PolicyFile)) }

// saveCheckpoint writes the one before from memory, where a rename would leave
// a moment with no checkpoint, or keep a damaged one.
func (r *Run) saveCheckpoint() error {
	var data bytes.Buffer
	if err := r.Trainer.WriteCheckpoint(&data); err != nil || bytes.Equal(data.Bytes(), r.last) && len(r.Warnings) == 0 {
		return err
	}
	if r.last != nil {
		if err := atomicfile.WriteBytes(r.path(PreviousFile), r.last); err != nil {
			return err
		}
	}
	if err := atomicfile.WriteBytes(r.path(CheckpointFile), data.Bytes()); err != nil {
		return err
	}
	r.last = data.Bytes()
	return nil
}

// Close releases the Trainer, the files and the lock.
func (r *Run) Close() (err error) {
	if r.Trainer != nil {
		err = r.Trainer.Close()
	}
	if r.logs != nil {
		r.logs.close()
	}
	if r.lock != nil {
		err = errors.Join(err, r.lock.Unlock())
	}
	return err
}

// recorder keeps a Run's Recorder methods out of its own.
type recorder struct{ *Run }

func (r recorder) Record(m hba2c.Metrics) error {
	if err := r.logs.add(m); err != nil {
		return &SaveError{err}
	}
	if r.watcher == nil {
		return nil
	}
	return r.watcher.Record(m)
}

func (r recorder) Frame(t *hba2c.Trainer) error {
	if time.Since(r.savedAt).Seconds() >= t.Config().CheckpointSeconds {
		if err := r.save(); err != nil {
			return &SaveError{err}
		}
	}
	if r.watcher == nil {
		return nil
	}
	return r.watcher.Frame(t)
}
