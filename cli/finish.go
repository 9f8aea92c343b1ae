package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/rundir"
)

// A trainResult is what `train` and `resume` print with --json.
type trainResult struct {
	Env            string  `json:"env"`
	Seed           int64   `json:"seed"`
	Steps          int64   `json:"steps"`
	Solved         *bool   `json:"solved"`
	Return         float64 `json:"return"`
	SampledReturn  float64 `json:"sampled_return"`
	Run            string  `json:"run"`
	Seconds        float64 `json:"seconds"`
	TrainSeconds   float64 `json:"train_seconds"`
	StepsPerSecond float64 `json:"steps_per_second"`
}

// finish trains a run that has been started or resumed, closes it, and says how it went.
func (a *app) finish(run *rundir.Run, python pythonFlags, began time.Time) error {
	// Ctrl-C also ends the tee that reads the progress, and that must not kill the run before it saves.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	next := func(verb string, more ...string) string {
		return a.command(append(append([]string{verb, pathArgument(run.Dir)}, more...), python.words()...)...)
	}
	spec, cfg := run.Trainer.Spec(), run.Trainer.Config()
	a.say("Training %s with seed %d, for up to %s steps, in %s", spec.Name, cfg.Seed, humanize.Comma(cfg.Steps), run.Dir)
	runtime.GC() // of the set-up's garbage, or it would run beside the first frames; training makes none
	progress := newProgress(a.stderr, run.Trainer.Steps(), cfg.Steps)
	result, err := run.Train(a.ctx, progress)
	progress.close()
	if err = errors.Join(err, run.Close()); err != nil {
		return explainStop(err, result.Steps, filepath.Join(run.Dir, rundir.PolicyFile), next("resume"))
	}
	out := trainResult{
		Env: spec.Name, Seed: cfg.Seed, Steps: result.Steps, Solved: result.Solved, Run: run.Dir,
		Return: result.Evaluation.Return, SampledReturn: result.Evaluation.SampledReturn,
		Seconds: time.Since(began).Seconds(), TrainSeconds: result.TrainTime.Seconds(),
		StepsPerSecond: float64(result.Steps) / max(result.TrainTime, 1).Seconds(),
	}
	a.say("\nTrained for %s steps in %.3g s (%s steps a second).", humanize.Comma(out.Steps), out.TrainSeconds, humanize.Comma(int64(out.StepsPerSecond)))
	a.say("%s%s", describeEvaluation(result.Evaluation), verdict(result, cfg.Target, spec.Threshold))
	a.say("Policy: %s\n\nNext:\n  %s\n  %s\n  %s", filepath.Join(run.Dir, rundir.PolicyFile),
		next("eval"), next("report"), a.command("export", pathArgument(run.Dir), "--onnx", "policy.onnx"))
	return a.result(out, "")
}

func explainStop(err error, steps int64, policy, resume string) error {
	switch _, unsaved := errors.AsType[*rundir.SaveError](err); {
	case errors.Is(err, context.Canceled) && !unsaved:
		return interruption(fmt.Sprintf("interrupted, and saved at step %d. To carry on:\n  %s", steps, resume))
	case errors.Is(err, hba2c.ErrDiverged):
		return fmt.Errorf("%w\nThe last good policy is %s", err, policy)
	}
	return fmt.Errorf("%w\nThe best policy so far is %s. Once the cause is mended, carry on with:\n  %s", err, policy, resume)
}

func describeEvaluation(e hba2c.Evaluation) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Return %.6g ± %.3g over %d fresh episodes with greedy actions, and %.6g with sampled ones.\n",
		e.Return, e.ReturnStd, e.Episodes, e.SampledReturn)
	if e.CappedEpisodes > 0 {
		fmt.Fprintf(&text, "%d of the episodes were cut short at the step cap, which eval_step_cap raises.\n", e.CappedEpisodes)
	}
	return text.String()
}

func verdict(result hba2c.Result, target, threshold *float64) string {
	name, goal := "the target", target
	if target == nil {
		name, goal = "the task's threshold", threshold
	}
	switch {
	case goal == nil:
		return ""
	case !*result.Solved:
		return fmt.Sprintf("Not solved: %s is %g.\n", name, *goal)
	case result.Evaluation.Return < *goal:
		return fmt.Sprintf("Solved, narrowly: it reached %s of %g in its check, and fell short on these other episodes.\n", name, *goal)
	}
	return fmt.Sprintf("Solved: %s is %g.\n", name, *goal)
}
