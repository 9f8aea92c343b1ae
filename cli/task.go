package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"strings"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/gym"
	"github.com/hba2c/hba2c/internal/suggest"
)

// pythonFlags say how to run Gymnasium.
type pythonFlags struct {
	Python     string        `placeholder:"PATH" group:"Gymnasium" help:"The interpreter that has gymnasium (default: python3)."`
	EnvTimeout time.Duration `placeholder:"1m" group:"Gymnasium" help:"How long a worker may take over one step of its lanes."`
}

// words repeats the flags, for a command that the user should type next.
func (f pythonFlags) words() (words []string) {
	if f.Python != "" {
		words = append(words, "--python", f.Python)
	}
	if f.EnvTimeout != 0 {
		words = append(words, "--env-timeout", f.EnvTimeout.String())
	}
	return words
}

// envArgFlags are the arguments of a Gymnasium task.
type envArgFlags struct {
	EnvArg []string `placeholder:"KEY=VALUE" sep:"none" group:"Gymnasium" help:"An argument of gymnasium.make: a number, true, false, a list, or text."`
}

// args returns the flags laid over base.
func (f envArgFlags) args(base map[string]string) (map[string]string, error) {
	args := map[string]string{}
	maps.Copy(args, base)
	for _, assignment := range f.EnvArg {
		key, value, ok := strings.Cut(assignment, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, usagef("--env-arg %q: write it as KEY=VALUE", assignment)
		}
		args[key] = strings.TrimSpace(value)
	}
	return args, nil
}

// A task is an environment that is ready to be made. Close it afterwards.
type task struct {
	newEnv func() hba2c.Env
	close  func() error
}

// workersFor is the number of Python processes that a resolved Config keeps busy.
func workersFor(cfg hba2c.Config) int {
	return min(cmp.Or(cfg.Threads, cfg.Lanes), cfg.Lanes, runtime.GOMAXPROCS(0))
}

// openTask finds a task by name: one of this program's, gym:ID or gym:MODULE:ID.
func (a *app) openTask(name string, args map[string]string, python pythonFlags, workers int) (*task, error) {
	if id, ok := strings.CutPrefix(name, gym.Prefix); ok {
		if id == "" || strings.Count(id, ":") > 1 {
			return nil, usagef("%q is neither gym:ID nor gym:MODULE:ID", name)
		}
		t, err := gym.Open(a.ctx, id, gym.Options{Python: python.Python, Args: args, Workers: workers, Timeout: python.EnvTimeout, Output: a.stderr})
		if err != nil {
			return nil, err
		}
		return &task{t.NewEnv, t.Close}, nil
	}
	var names []string
	for _, newEnv := range a.tasks {
		spec, err := describe(newEnv)
		if err != nil {
			return nil, err
		}
		if names = append(names, spec.Name); spec.Name != name {
			continue
		}
		if len(args) > 0 && !maps.Equal(args, spec.Args) {
			return nil, usagef("%s takes no --env-arg, which is for Gymnasium tasks such as gym:%s", name, name)
		}
		return &task{newEnv, func() error { return nil }}, nil
	}
	return nil, usagef("unknown task %q; did you mean %q? `%s envs` lists the tasks, and Gymnasium's are named gym:ID",
		name, suggest.Nearest(name, names), a.program)
}

// describe returns a task's Spec, which need not be valid: `check` says what is wrong with it.
func describe(newEnv func() hba2c.Env) (spec hba2c.Spec, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("an environment given to cli.Main panicked while being made: %v", r)
		}
	}()
	env := newEnv()
	if spec = env.Spec(); spec.Name == "" {
		err = fmt.Errorf("%T needs a Name in its Spec, to be typed on the command line", env)
	}
	if closer, ok := env.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	return spec, err
}
