package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/settings"
)

type trainCmd struct {
	Env     string   `arg:"" help:"A name that 'envs' lists, gym:ID, or gym:MODULE:ID."`
	Steps   *count   `placeholder:"N" help:"The budget of environment steps, such as 1e6, 1_000_000 or 1M (the default)."`
	Target  *float64 `placeholder:"R" help:"Stop once the greedy mean return over 100 fresh episodes reaches this."`
	Seed    *count   `placeholder:"N" help:"Equal seeds give equal policies (default: 0)."`
	Threads *count   `placeholder:"N" help:"The most threads to use (default: all cores). It never changes the result."`
	Preset  string   `placeholder:"NAME" help:"'paper' is Algorithm 1 to the letter, in place of the default recipe."`
	Config  string   `placeholder:"FILE.toml" help:"Settings, such as an earlier run's config.toml. Flags override them."`
	Set     []string `placeholder:"KEY=VALUE" sep:"none" help:"One setting, such as critic.eta=0.1."`
	Out     string   `placeholder:"DIR" help:"The run folder (default: a new one under runs/)."`
	pythonFlags
	envArgFlags
}

// Help lists the keys, so that --help is enough to use --set.
func (trainCmd) Help() string {
	var keys []string
	for _, s := range new(hba2c.Config).Settings() {
		keys = append(keys, s.Key)
	}
	return "The keys of --set and --config, which every run's config.toml explains: " + strings.Join(keys, ", ") + "."
}

func (c *trainCmd) Run(a *app) (err error) {
	began := time.Now()
	cfg, err := c.config()
	if err != nil {
		return err
	}
	args, err := c.args(nil)
	if err != nil {
		return err
	}
	if c.Out != "" { // before Python is started; Start checks again, under the lock
		if err := rundir.CheckFree(c.Out); err != nil {
			return fmt.Errorf("%w: choose another --out, or carry it on with `%s`", err, a.command("resume", pathArgument(c.Out)))
		}
	}
	task, err := a.openTask(c.Env, args, c.pythonFlags, workersFor(cfg))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, task.close()) }()
	trainer, err := hba2c.NewTrainer(task.newEnv, cfg)
	if err != nil {
		return err
	}
	if c.Out == "" {
		if c.Out, err = newRunFolder(c.Env, cfg.Seed); err != nil {
			return errors.Join(err, trainer.Close())
		}
	}
	run, err := rundir.Start(c.Out, trainer)
	if err != nil {
		return err
	}
	return a.finish(run, c.pythonFlags, began)
}

// config lays the flags over the file.
func (c *trainCmd) config() (cfg hba2c.Config, err error) {
	var entries []settings.Entry
	if c.Config != "" {
		if entries, err = settings.Read(c.Config); err != nil {
			return cfg, usageError{err}
		}
	}
	err = settings.Apply(&cfg, entries)
	for _, assignment := range c.Set {
		err = errors.Join(err, settings.SetText(&cfg, assignment))
	}
	err = errors.Join(err, setCounts(&cfg, map[string]*count{"steps": c.Steps, "seed": c.Seed, "threads": c.Threads}))
	if c.Target != nil {
		err = errors.Join(err, cfg.Set("target", *c.Target))
	}
	if c.Preset != "" {
		err = errors.Join(err, cfg.Set("preset", c.Preset))
	}
	if err != nil {
		return cfg, err
	}
	return settings.Resolve(cfg, entries)
}

// newRunFolder makes runs/ENV-seedN, with a number added if that exists.
func newRunFolder(env string, seed int64) (string, error) {
	base := filepath.Join("runs", rundir.Name(env, seed))
	if err := os.MkdirAll("runs", 0o777); err != nil {
		return "", err
	}
	for n, dir := 2, base; ; n, dir = n+1, fmt.Sprintf("%s-%d", base, n) {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
