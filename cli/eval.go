package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/settings"
)

type evalCmd struct {
	Path     string   `arg:"" name:"run" help:"A run folder, or a policy file."`
	Episodes *count   `placeholder:"N" help:"How many to play greedily, and as many sampling (default: 100)."`
	Seed     *count   `placeholder:"N" help:"Chooses the episodes (default: 0). None was played in training."`
	Env      string   `placeholder:"ENV" help:"Another task with the same spaces (default: the policy's own)."`
	Set      []string `placeholder:"KEY=VALUE" sep:"none" help:"eval_step_cap or threads."`
	GIF      string   `name:"gif" placeholder:"FILE" help:"Also film one greedy episode, if the task can draw itself."`
	pythonFlags
	envArgFlags
}

// An evalResult is what `eval` prints with --json.
type evalResult struct {
	Episodes       int     `json:"episodes"`
	Return         float64 `json:"return"`
	ReturnStd      float64 `json:"return_std"`
	SampledReturn  float64 `json:"sampled_return"`
	CappedEpisodes int     `json:"capped_episodes"`
}

func (c *evalCmd) Run(a *app) (err error) {
	policy, err := rundir.LoadPolicy(c.Path)
	if err != nil {
		return err
	}
	cfg, err := c.config()
	if err != nil {
		return err
	}
	spec := policy.Spec()
	name := cmp.Or(c.Env, spec.Name)
	if name == "" {
		return usagef("the policy does not name its task: give one with --env")
	}
	if name != spec.Name {
		spec.Args = nil
	}
	args, err := c.args(spec.Args)
	if err != nil {
		return err
	}
	task, err := a.openTask(name, args, c.pythonFlags, min(workersFor(cfg), cfg.EvalEpisodes))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, task.close()) }()
	if c.GIF != "" {
		if err := prepareOutput("--gif", c.GIF, ".gif", c.Path); err != nil {
			return err
		}
		if err := a.saveGIF(c.GIF, policy, task, cfg.Seed); err != nil {
			return err
		}
	}
	e, err := hba2c.Evaluate(a.ctx, policy, task.newEnv, cfg)
	if err != nil {
		return err
	}
	return a.result(evalResult{e.Episodes, e.Return, e.ReturnStd, e.SampledReturn, e.CappedEpisodes}, describeEvaluation(e))
}

// evalKeys are the settings that hba2c.Evaluate reads.
var evalKeys = []string{"eval_step_cap", "threads", "eval_episodes", "seed"}

// config keeps a run's own step cap, so that `eval` measures what `train` did.
func (c *evalCmd) config() (cfg hba2c.Config, err error) {
	entries, _ := settings.Read(filepath.Join(c.Path, rundir.ConfigFile)) // a policy file has none
	for _, e := range entries {
		if e.Key == "eval_step_cap" {
			err = settings.Apply(&cfg, []settings.Entry{e})
		}
	}
	for _, assignment := range c.Set {
		key, _, _ := strings.Cut(assignment, "=")
		if err = errors.Join(err, settings.SetText(&cfg, assignment)); err == nil && !slices.Contains(evalKeys, strings.TrimSpace(key)) {
			return cfg, usagef("--set %s has no effect on eval, which takes %s", assignment, strings.Join(evalKeys, ", "))
		}
	}
	if err = errors.Join(err, setCounts(&cfg, map[string]*count{"eval_episodes": c.Episodes, "seed": c.Seed})); err != nil {
		return cfg, err
	}
	return cfg.Resolve()
}
