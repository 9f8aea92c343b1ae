package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/rundir"
)

// What a sweep adds to a trial's run folder.
const (
	outcomeFile = "outcome.json" // the trial is over once this is there
	logFile     = "output.log"
	claimFile   = ".trial.lock"
)

// An Outcome is how a trial ended.
type Outcome struct {
	Error        string  `json:"error,omitempty"`
	Return       float64 `json:"return"`
	Steps        int64   `json:"steps"`
	Solved       *bool   `json:"solved"`
	TrainSeconds float64 `json:"train_seconds"`
	// Untrained is the mean return of the first training episodes, if any ended.
	Untrained *float64 `json:"untrained,omitempty"`
	// Curve is the mean training return over equal shares of Steps.
	Curve []float64 `json:"curve,omitempty"`
}

func (o *Outcome) failed() bool { return o.Error != "" }

func (o *Outcome) save(dir string) error {
	return atomicfile.Write(filepath.Join(dir, outcomeFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(o) })
}

// readOutcome returns nil for a trial that is not over. A damaged file counts
// as none: the run's checkpoint gives it back.
func readOutcome(dir string) (*Outcome, error) {
	data, err := os.ReadFile(filepath.Join(dir, outcomeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	o := new(Outcome)
	if err != nil || json.Unmarshal(data, o) != nil {
		return nil, err
	}
	return o, nil
}

// An Opener finds a trial's task, as `train` does. It is closed afterwards.
type Opener func(ctx context.Context, t Trial) (newEnv func() hba2c.Env, closeTask func() error, err error)

// Serve is the process of one trial. It reads the trial from the sweep, carries
// it on in its folder inside dir, and records the outcome. It saves and stops if
// the sweep closes the input, or dies. An error is not the trial's own, and
// leaves it unfinished.
func Serve(ctx context.Context, dir string, sweep io.Reader, open Opener) error {
	var t Trial
	if err := json.NewDecoder(sweep).Decode(&t); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, sweep) // an error is as good as the end
		cancel()
	}()
	dir = filepath.Join(dir, t.Run)
	// The process of a killed sweep may still be saving this trial.
	claim := flock.New(filepath.Join(dir, claimFile))
	if _, err := claim.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer claim.Close()
	if o, err := readOutcome(dir); o != nil || err != nil {
		return err
	}
	result, err := t.train(ctx, dir, open)
	if _, unsaved := errors.AsType[*rundir.SaveError](err); unsaved || errors.Is(err, rundir.ErrLocked) {
		return err
	}
	if err != nil && interrupted(ctx) {
		return errors.New("it was interrupted")
	}
	return record(dir, result, err)
}

// interrupted waits a moment after a failure. A signal to the whole job can end
// a Python worker or a trial's process just before it reaches this one.
func interrupted(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(100 * time.Millisecond):
		return false
	}
}

func (t Trial) train(ctx context.Context, dir string, open Opener) (result hba2c.Result, err error) {
	newEnv, closeTask, err := open(ctx, t)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, closeTask()) }()
	run, err := t.begin(dir, newEnv)
	if err != nil {
		return result, err
	}
	if steps := run.Trainer.Steps(); steps > 0 {
		fmt.Fprintf(os.Stderr, "Resumed at step %d.\n", steps)
	}
	for _, warning := range run.Warnings {
		fmt.Fprintf(os.Stderr, "Note: %s.\n", warning)
	}
	result, err = run.Train(ctx, nil)
	return result, errors.Join(err, run.Close())
}

// begin starts the run, or resumes it from its checkpoint.
func (t Trial) begin(dir string, newEnv func() hba2c.Env) (*rundir.Run, error) {
	if rundir.CheckFree(dir) != nil {
		return rundir.Resume(dir, func(saved *hba2c.Checkpoint) (func() hba2c.Env, error) {
			if saved.Config.Steps != t.Config.Steps {
				return nil, fmt.Errorf("its budget was changed from %d to %d steps outside the sweep", t.Config.Steps, saved.Config.Steps)
			}
			return newEnv, nil
		}, hba2c.ResumeOptions{Threads: t.Config.Threads})
	}
	trainer, err := hba2c.NewTrainer(newEnv, t.Config)
	if err != nil {
		return nil, err
	}
	run, err := rundir.Start(dir, trainer)
	if err != nil {
		return nil, &rundir.SaveError{Err: err}
	}
	return run, nil
}

func record(dir string, result hba2c.Result, failure error) error {
	o := Outcome{Steps: result.Steps, TrainSeconds: result.TrainTime.Seconds()}
	if x := result.Evaluation.Return; failure == nil && (math.IsNaN(x) || math.IsInf(x, 0)) {
		failure = fmt.Errorf("its return is %v", x)
	}
	if failure != nil {
		o.Error = failure.Error()
		return o.save(dir)
	}
	rows, err := rundir.ReadMetrics(dir)
	if err != nil {
		return err
	}
	o.Return, o.Solved = result.Evaluation.Return, result.Solved
	o.Untrained, o.Curve = condense(rows, result.Steps)
	return o.save(dir)
}

// curvePoints keeps an Outcome small enough that 10,000 are read in a moment.
const curvePoints = 40

// condense averages the training returns over equal shares of a run. A share in
// which no episode ended repeats the one before.
func condense(rows []hba2c.Metrics, steps int64) (first *float64, curve []float64) {
	var sums, counts [curvePoints]float64
	for _, m := range rows {
		if x := m.EpisodeReturn; !math.IsNaN(x) && !math.IsInf(x, 0) {
			i := share(float64(m.Steps), steps)
			if sums[i], counts[i] = sums[i]+x, counts[i]+1; first == nil {
				first = &x
			}
		}
	}
	if first == nil {
		return nil, nil
	}
	latest := *first
	for i, count := range counts {
		if count > 0 {
			latest = sums[i] / count
		}
		curve = append(curve, latest)
	}
	return first, curve
}

// share is the point of a run's curve that holds a step. Past the end it is the last.
func share(step float64, steps int64) int {
	return int(min(max(math.Ceil(step/float64(max(steps, 1))*curvePoints)-1, 0), curvePoints-1))
}
