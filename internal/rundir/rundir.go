// Package rundir keeps a run in a folder, so that it survives being killed at any moment.
package rundir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"github.com/hba2c/hba2c"
)

// The files of a run.
const (
	ConfigFile     = "config.toml"
	PolicyFile     = "policy.safetensors"
	CheckpointFile = "checkpoint.safetensors"
	PreviousFile   = "checkpoint.previous.safetensors"
	MetricsFile    = "metrics.csv"
	EventsFile     = "events.out.tfevents.hba2c"
	lockFile       = ".lock"
)

// Files lists what a run writes.
var Files = []string{ConfigFile, PolicyFile, CheckpointFile, PreviousFile, MetricsFile, EventsFile}

// The failures that callers tell apart.
var (
	ErrExists       = errors.New("already holds a run")
	ErrLocked       = errors.New("is in use by another process")
	ErrNoCheckpoint = errors.New("holds no checkpoint")
)

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Name is a folder name for a run, ENV-seedN, that every file system takes.
func Name(env string, seed int64) string {
	name := unsafeInFileName.ReplaceAllString(env, "-")
	return fmt.Sprintf("%s-seed%d", name[:min(len(name), 100)], seed)
}

// Lock makes a folder if need be, and keeps other processes out of it until
// Unlock. The system releases it if the process dies.
func Lock(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	case !locked:
		return nil, fmt.Errorf("%s %w", dir, ErrLocked)
	}
	return lock, nil
}

// CheckFree fails with ErrExists if a new run in dir would overwrite anything.
func CheckFree(dir string) error {
	for _, name := range Files {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s %w (it has %s)", dir, ErrExists, name)
		}
	}
	return nil
}

// A Saved is the newest good checkpoint of a run.
type Saved struct {
	*hba2c.Checkpoint
	// Warning is not empty if the last checkpoint could not be used, and this is the one before.
	Warning string
	data    []byte
}

// ReadCheckpoint reads a run's checkpoint. It needs no lock.
func ReadCheckpoint(dir string) (*Saved, error) {
	saved, err := readCheckpoint(filepath.Join(dir, CheckpointFile))
	if !errors.Is(err, hba2c.ErrDamaged) && !errors.Is(err, fs.ErrNotExist) {
		return saved, err
	}
	saved, previousErr := readCheckpoint(filepath.Join(dir, PreviousFile))
	switch {
	case previousErr == nil:
		saved.Warning = fmt.Sprintf("%v; falling back to the previous checkpoint, at step %d", err, saved.Steps)
		return saved, nil
	case !errors.Is(previousErr, fs.ErrNotExist):
		return nil, errors.Join(err, previousErr)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s %w, so it is not a run folder", dir, ErrNoCheckpoint)
	}
	return nil, err
}

func readCheckpoint(path string) (*Saved, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	checkpoint, err := hba2c.ReadCheckpoint(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Saved{Checkpoint: checkpoint, data: data}, nil
}

// LoadPolicy reads a policy file, or the policy of a run folder.
func LoadPolicy(path string) (*hba2c.Policy, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return hba2c.Load(path)
	}
	policy, err := hba2c.Load(filepath.Join(path, PolicyFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return policy, err
	}
	// The run was killed between its first checkpoint and its first policy.
	saved, err := ReadCheckpoint(path)
	if err != nil {
		return nil, err
	}
	return saved.Policy, nil
}
