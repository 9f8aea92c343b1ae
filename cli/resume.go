package cli

import (
	"errors"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/rundir"
)

type resumeCmd struct {
	Dir     string `arg:"" name:"run" help:"The run folder."`
	Steps   *count `placeholder:"N" help:"The new total of steps (default: the run's own budget)."`
	Threads *count `placeholder:"N" help:"The most threads to use (default: as before)."`
	pythonFlags
}

func (c *resumeCmd) Run(a *app) (err error) {
	began := time.Now()
	var flags hba2c.Config
	if err := setCounts(&flags, map[string]*count{"steps": c.Steps, "threads": c.Threads}); err != nil {
		return err
	}
	var opened *task
	defer func() {
		if opened != nil {
			err = errors.Join(err, opened.close())
		}
	}()
	open := func(saved *hba2c.Checkpoint) (newEnv func() hba2c.Env, err error) {
		spec, cfg := saved.Policy.Spec(), saved.Config
		if flags.Threads != 0 {
			cfg.Threads = flags.Threads
		}
		if opened, err = a.openTask(spec.Name, spec.Args, c.pythonFlags, workersFor(cfg)); err != nil {
			return nil, err
		}
		return opened.newEnv, nil
	}
	run, err := rundir.Resume(c.Dir, open, hba2c.ResumeOptions{Steps: flags.Steps, Threads: flags.Threads})
	if err != nil {
		return err
	}
	for _, warning := range run.Warnings {
		a.say("Note: %s.", warning)
	}
	if run.Trainer.Finished() {
		a.say("The run is already finished. A larger --steps extends it.")
	}
	return a.finish(run, c.pythonFlags, began)
}
