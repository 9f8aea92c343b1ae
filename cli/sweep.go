package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/sweep"
)

type sweepCmd struct {
	File        string `arg:"" name:"file.toml" help:"The sweep file."`
	Out         string `placeholder:"DIR" help:"The sweep's folder (default: sweeps/FILE). Run again, it finishes what is missing."`
	Jobs        *count `placeholder:"N" help:"Trials at a time (default: one for each core); with --slurm, tasks at a time."`
	RetryFailed bool   `help:"Run the failed trials again, from the start."`

	Slurm     bool   `group:"Slurm" help:"Run the trials as a job array. The folder must be on a shared file system."`
	Partition string `group:"Slurm" placeholder:"NAME" help:"Overrides the file's slurm.partition."`
	Time      string `group:"Slurm" placeholder:"HH:MM:SS" help:"Each task's time limit; overrides slurm.time."`
	Account   string `group:"Slurm" placeholder:"NAME" help:"Overrides slurm.account."`
	pythonFlags
}

// Help shows a whole file, so that --help is enough to write one.
func (sweepCmd) Help() string {
	return `A sweep file names tasks and seeds, any settings of 'train', and what to vary:

	envs    = ["CartPole-v1", "gym:LunarLander-v3"]
	seeds   = 20
	steps   = 200_000
	samples = 8  # points of the search
	[grid]
	"critic.eta" = [1, 0.5, 0.1]
	[search]
	"actor.alpha" = { log = [1e-4, 1e-2] }`
}

func (c *sweepCmd) Run(a *app) error {
	plan, err := sweep.Read(c.File)
	if err != nil {
		return usageError{err}
	}
	c.Python = cmp.Or(c.Python, plan.Python)
	runner, err := c.runner(a, plan)
	if err != nil {
		return err
	}
	for _, env := range plan.Envs { // a wrong name or interpreter would fail every trial
		task, err := a.openTask(env.Name, env.Args, c.pythonFlags, 1)
		if err == nil {
			err = task.close()
		}
		if err != nil {
			return plan.EnvsEntry.Blame(err)
		}
	}
	dir := cmp.Or(c.Out, filepath.Join("sweeps", strings.TrimSuffix(filepath.Base(c.File), ".toml")))
	s := sweep.Sweep{Plan: plan, Dir: dir, Runner: runner, RetryFailed: c.RetryFailed, Say: a.say, Meter: a.trialMeter}
	summary, err := s.Run(a.ctx)
	if errors.Is(err, context.Canceled) {
		return interruption(fmt.Sprintf("interrupted, and saved in %s. The same command carries on.", dir))
	} else if err != nil {
		return err
	}
	if a.json {
		a.say("\n%s", summary.Text())
	}
	return a.result(summary, "\n"+summary.Text())
}

// trialMeter shows only news, since an array may wait in the queue for hours.
func (a *app) trialMeter(total int) (show func(done int, note string), stop func()) {
	m, shown := newMeter(a.stderr, int64(total), "trials"), ""
	return func(done int, note string) {
		if news := fmt.Sprint(done, note); news != shown && m.due() {
			shown = news
			m.show(int64(done), note)
		}
	}, m.close
}

func (c *sweepCmd) runner(a *app, plan *sweep.Plan) (sweep.Runner, error) {
	jobs := 0
	if c.Jobs != nil {
		if jobs = int(min(*c.Jobs, sweep.MaxTrials)); jobs == 0 {
			return nil, usagef("--jobs must be at least 1")
		}
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := append(append([]string{program, "sweep-trial"}, c.words()...), "--")
	if !c.Slurm {
		if c.Partition+c.Time+c.Account != "" {
			return nil, usagef("--partition, --time and --account go with --slurm")
		}
		return sweep.Local{Command: command, Jobs: jobs}, nil
	}
	r := plan.Slurm.Resources
	r.Partition, r.Time, r.Account = cmp.Or(c.Partition, r.Partition), cmp.Or(c.Time, r.Time), cmp.Or(c.Account, r.Account)
	return sweep.Cluster{Command: command, TaskCommand: "sweep-task", Jobs: jobs, TrialsPerTask: plan.Slurm.TrialsPerTask, Resources: r, Say: a.say}, nil
}

// sweepTrialCmd is the process of one trial, which a sweep starts.
type sweepTrialCmd struct {
	Dir string `arg:""`
	pythonFlags
}

func (c *sweepTrialCmd) Run(a *app) error {
	err := sweep.Serve(a.ctx, c.Dir, os.Stdin, func(ctx context.Context, t sweep.Trial) (func() hba2c.Env, func() error, error) {
		a.ctx = ctx
		// With its sweep killed, nothing else would end a trial whose environment hangs.
		context.AfterFunc(ctx, func() { time.Sleep(sweep.Grace); os.Exit(sweep.StatusUnfinished) })
		task, err := a.openTask(t.Env.Name, t.Env.Args, c.pythonFlags, workersFor(t.Config))
		if err != nil {
			return nil, nil, err
		}
		return task.newEnv, task.close, nil
	})
	if err != nil {
		a.say("%v", err)
		os.Exit(sweep.StatusUnfinished)
	}
	return nil
}

// sweepTaskCmd is one task of a sweep's job array, which Slurm starts.
type sweepTaskCmd struct {
	Dir string `arg:""`
}

func (c *sweepTaskCmd) Run(a *app) error { return sweep.ServeTask(a.ctx, c.Dir, a.say) }
