// Package sweep runs many trials, here or on a Slurm cluster, and compares them.
//
// A sweep file becomes a Plan. A Runner gives each trial a process and a run
// folder, where it leaves an Outcome. Those files are all the state there is, so
// a sweep can be stopped at any moment and carried on.
package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/settings"
	"github.com/hba2c/hba2c/internal/slurm"
	"github.com/hba2c/hba2c/internal/suggest"
)

// MaxTrials is the most trials of a sweep.
const MaxTrials = 100_000

// A file is a sweep file, with each value checked on its own.
type file struct {
	Plan
	entries    []settings.Entry
	base       hba2c.Config
	axes       []axis
	spans      []span
	samples    int
	freshCount int
}

// ownKeys are the keys of a sweep file that are not settings of a run.
var ownKeys = map[string]func(f *file, value any) error{
	"envs":                  (*file).readEnvs,
	"seeds":                 (*file).readSeeds,
	"fresh_seeds":           func(f *file, v any) error { return readCount(&f.freshCount, v) },
	"samples":               func(f *file, v any) error { return readCount(&f.samples, v) },
	"python":                func(f *file, v any) error { return readText(&f.Python, v) },
	"slurm.partition":       func(f *file, v any) error { return readText(&f.Slurm.Partition, v) },
	"slurm.time":            func(f *file, v any) error { return readTime(&f.Slurm.Time, v) },
	"slurm.account":         func(f *file, v any) error { return readText(&f.Slurm.Account, v) },
	"slurm.qos":             func(f *file, v any) error { return readText(&f.Slurm.QOS, v) },
	"slurm.memory":          func(f *file, v any) error { return readText(&f.Slurm.Memory, v) },
	"slurm.cpus":            func(f *file, v any) error { return readCount(&f.Slurm.CPUs, v) },
	"slurm.trials_per_task": func(f *file, v any) error { return readCount(&f.Slurm.TrialsPerTask, v) },
}

// Read makes the plan of a sweep file. A mistake in it is a *settings.Error.
func Read(path string) (*Plan, error) {
	entries, err := settings.Read(path)
	if err != nil {
		return nil, err
	}
	f := &file{Plan: Plan{File: path, Seeds: sequence(0, 10)}, entries: entries}
	for _, e := range entries {
		if err := f.read(e); err != nil {
			return nil, e.Blame(err)
		}
	}
	if f.EnvsEntry = f.entry("envs"); len(f.Envs) == 0 {
		return nil, f.EnvsEntry.Blame(errors.New(`a sweep needs its tasks, such as envs = ["CartPole-v1"]`))
	}
	for _, e := range entries {
		if key, ok := strings.CutPrefix(e.Key, "env_args."); ok {
			if err := f.readEnvArg(key, e.Value); err != nil {
				return nil, e.Blame(err)
			}
		}
	}
	return &f.Plan, f.expand()
}

// entry finds a key. One that is missing is put on the first line.
func (f *file) entry(key string) settings.Entry {
	if i := slices.IndexFunc(f.entries, func(e settings.Entry) bool { return e.Key == key }); i >= 0 {
		return f.entries[i]
	}
	return settings.Entry{File: f.File, Line: 1}
}

func (f *file) read(e settings.Entry) error {
	if read, ok := ownKeys[e.Key]; ok {
		if err := read(f, e.Value); err != nil {
			return fmt.Errorf("%s: %w", e.Key, err)
		}
		return nil
	}
	switch table, key, _ := strings.Cut(e.Key, "."); {
	case key != "" && table == "grid":
		return f.readAxis(key, e)
	case key != "" && table == "search":
		return f.readSpan(key, e)
	case key != "" && table == "env_args": // which waits for envs
		return nil
	case e.Key == "seed": // as in a run's config.toml
		return errSeed
	}
	if _, ok := findSetting(&f.base, e.Key); !ok {
		return unknownKey(e.Key)
	}
	return settings.Set(&f.base, e.Key, e.Value)
}

var errSeed = errors.New("a sweep takes `seeds` in place of `seed`, at the top: a count, or a list")

func unknownKey(key string) error {
	known := slices.Sorted(maps.Keys(ownKeys))
	for _, s := range new(hba2c.Config).Settings() {
		known = append(known, s.Key, "grid."+s.Key)
	}
	return fmt.Errorf("there is no key %q; did you mean %q?", key, suggest.Nearest(key, known))
}

func findSetting(cfg *hba2c.Config, key string) (hba2c.Setting, bool) {
	for _, s := range cfg.Settings() {
		if s.Key == key {
			return s, true
		}
	}
	return hba2c.Setting{}, false
}

func (f *file) readEnvs(value any) error {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		name, _ := item.(string)
		if name == "" {
			return fmt.Errorf("%s is not the name of a task", format(item))
		}
		f.Envs = append(f.Envs, Env{name, map[string]string{}})
	}
	return checkDistinct(f.Envs, func(e Env) string { return e.Name })
}

func (f *file) readSeeds(value any) error {
	list, ok := value.([]any)
	if !ok || len(list) == 0 {
		var n int
		err := readCount(&n, value)
		f.Seeds = sequence(0, n)
		return err
	}
	f.Seeds = nil
	for _, item := range list {
		seed, err := settings.ParseCount(format(item))
		if err != nil {
			return err
		}
		f.Seeds = append(f.Seeds, seed)
	}
	return checkDistinct(f.Seeds, func(seed int64) string { return format(seed) })
}

// readEnvArg takes KEY for every Gymnasium task, or TASK.KEY for one, which wins.
func (f *file) readEnvArg(key string, value any) error {
	dot, used := strings.LastIndex(key, "."), false
	for _, env := range f.Envs {
		if _, set := env.Args[key]; env.isGym() && (dot < 0 || key[:dot] == env.Name) {
			if used = true; !set {
				env.Args[key[dot+1:]] = format(value)
			}
		}
	}
	if !used {
		return fmt.Errorf("env_args: %q belongs to no Gymnasium task in envs", key)
	}
	return nil
}

func checkDistinct[T any](list []T, name func(T) string) error {
	seen := map[string]bool{}
	for _, item := range list {
		if seen[name(item)] {
			return fmt.Errorf("%s is listed twice", name(item))
		}
		seen[name(item)] = true
	}
	return nil
}

func readCount(into *int, value any) error {
	n, err := settings.ParseCount(format(value))
	switch {
	case err != nil || n < 1:
		return fmt.Errorf("%q is not a whole number from 1 up", format(value))
	case n > MaxTrials:
		return fmt.Errorf("%d is above the limit of %d", n, MaxTrials)
	}
	*into = int(n)
	return nil
}

func readText(into *string, value any) error {
	switch value.(type) {
	case string, int64:
		*into = format(value)
		return nil
	}
	return fmt.Errorf("%s is not text in quotes", format(value))
}

func readTime(into *string, value any) error {
	*into = format(value) // TOML reads 01:30:00 as a time of day, and writes it back the same
	return slurm.CheckTime(*into)
}

// format writes a value as it would be typed on a command line.
func format(value any) string {
	switch v := value.(type) {
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.ContainsAny(text, ".eIN") { // Python tells 1.0 from 1
			text += ".0"
		}
		return text
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			if items[i] = format(item); item == items[i] {
				quoted, _ := json.Marshal(item) // a string has no way to fail
				items[i] = string(quoted)
			}
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return fmt.Sprint(value)
}

func sequence(first int64, n int) []int64 {
	seeds := make([]int64, n)
	for i := range seeds {
		seeds[i] = first + int64(i)
	}
	return seeds
}
