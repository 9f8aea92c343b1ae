package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hba2c/hba2c/envtest"
)

type checkCmd struct {
	Env   string `arg:"" help:"A task of this program, gym:ID or gym:MODULE:ID."`
	Steps count  `placeholder:"N" help:"About how many steps to play (default: 10000)."`
	Seed  count  `placeholder:"N" help:"Chooses the episodes and the actions (default: 0)."`
	pythonFlags
	envArgFlags
}

// A checkResult is what `check` prints with --json.
type checkResult struct {
	Env string `json:"env"`
	OK  bool   `json:"ok"`
	envtest.Report
}

func (c *checkCmd) Run(a *app) (err error) {
	if c.Steps < 0 {
		return usagef("--steps %d: it cannot be negative", c.Steps)
	}
	args, err := c.args(nil)
	if err != nil {
		return err
	}
	// One worker, so that copies meet in one process as they do in training.
	task, err := a.openTask(c.Env, args, c.pythonFlags, 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, task.close()) }()
	report, err := envtest.Check(a.ctx, task.newEnv, envtest.Options{Steps: int64(c.Steps), Seed: int64(c.Seed)})
	if err != nil {
		return err
	}
	result := checkResult{c.Env, len(report.Faults) == 0, report}
	if err := a.result(result, result.String()); err != nil || result.OK {
		return err
	}
	return fmt.Errorf("%s failed the check", c.Env)
}

func (r checkResult) String() string {
	var text strings.Builder
	for _, f := range r.Faults {
		fmt.Fprintf(&text, "Fault: %v\n\n", f)
	}
	for _, f := range r.Warnings {
		fmt.Fprintf(&text, "Warning: %v\n\n", f)
	}
	fmt.Fprintf(&text, "%s: faults %d, warnings %d (episodes %d, steps %d)\n", r.Env, len(r.Faults), len(r.Warnings), r.Episodes, r.Steps)
	return text.String()
}
