// Package gym runs Gymnasium environments in Python worker processes, and
// presents them as hba2c environments. The workers need only the Python
// packages gymnasium and numpy, and never outlive the program.
//
//	task, err := gym.Open(ctx, "LunarLander-v3", gym.Options{})
//	...
//	defer task.Close()
//	policy, err := hba2c.Train(ctx, task.NewEnv, hba2c.Config{})
package gym

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hba2c/hba2c"
)

// Prefix starts the Spec's name of every task from this package.
const Prefix = "gym:"

// Options say how to run a task. The zero value is the default.
type Options struct {
	// Python is the interpreter. The default is python3 on the PATH, or python on Windows.
	Python string
	// Args are keyword arguments of gymnasium.make. Each is read as JSON or as a
	// Python literal, or else is a string.
	Args map[string]string
	// Workers is the number of processes. The default is one for each core, up to 16.
	Workers int
	// Timeout is how long a worker may take to step its lanes once, or to make
	// an environment. The default is a minute.
	Timeout time.Duration
	// Output receives what the environments print. The default is os.Stderr.
	Output io.Writer
}

// A Task is a Gymnasium environment, with the workers that run its copies. It is
// safe for concurrent use.
type Task struct {
	spec    hba2c.Spec
	workers []*worker
	batches atomic.Uint32 // made so far
}

// Open starts the workers of a task. The id is "ID", or "MODULE:ID" for one that
// a module registers. The context covers only the start.
func Open(ctx context.Context, id string, opts Options) (*Task, error) {
	opts.Python = cmp.Or(opts.Python, defaultPython)
	opts.Timeout = cmp.Or(max(opts.Timeout, 0), time.Minute)
	if opts.Output == nil {
		opts.Output = os.Stderr
	}
	if _, direct := opts.Output.(*os.File); !direct {
		opts.Output = &lockedWriter{w: opts.Output}
	}
	request, err := json.Marshal(map[string]any{"id": id, "args": opts.Args, "limit": hba2c.MaxEntries})
	if err != nil {
		return nil, err
	}
	t := &Task{workers: make([]*worker, cmp.Or(max(opts.Workers, 0), min(runtime.GOMAXPROCS(0), 16)))}
	descriptions := make([][]byte, len(t.workers))
	var group errgroup.Group
	for i := range t.workers {
		group.Go(func() (err error) {
			t.workers[i], descriptions[i], err = startWorker(ctx, opts, request)
			return err
		})
	}
	if err = group.Wait(); err == nil {
		t.spec, err = parseSpec(descriptions[0])
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s%s: %w", Prefix, id, cmp.Or(ctx.Err(), err)), t.Close())
	}
	t.spec.Name, t.spec.Args = Prefix+id, opts.Args
	return t, nil
}

// A lockedWriter lets the workers share an Output.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

func parseSpec(description []byte) (hba2c.Spec, error) {
	type bounded struct{ Bounds [2][]byte }
	var spec hba2c.Spec
	var raw struct{ Observation, Action []bounded }
	if err := cmp.Or(json.Unmarshal(description, &spec), json.Unmarshal(description, &raw)); err != nil {
		return spec, err
	}
	fill := func(fields []hba2c.Field, from []bounded) {
		for i := range fields {
			fields[i].Low, fields[i].High = parseBound(from[i].Bounds[0]), parseBound(from[i].Bounds[1])
		}
	}
	fill(spec.Observation, raw.Observation)
	fill(spec.Action, raw.Action)
	return spec, spec.Validate()
}

// parseBound keeps one value if all are the same.
func parseBound(data []byte) []float64 {
	values := make([]float64, len(data)/8)
	_, _ = binary.Decode(data, binary.LittleEndian, values) // sized to fit
	if distinct := slices.Compact(slices.Clone(values)); len(distinct) == 1 {
		return distinct
	}
	return values
}

// Spec describes the task. Nested fields are named by their path, such as "arm.0".
func (t *Task) Spec() hba2c.Spec { return t.spec }

// NewEnv returns a copy of the task. It is also a Batcher, which is how training
// steps many copies with one message, and a Renderer.
func (t *Task) NewEnv() hba2c.Env {
	e := &env{task: t}
	if t.spec.Masked {
		return maskedEnv{e}
	}
	return e
}

// Close ends the workers.
func (t *Task) Close() error {
	var group errgroup.Group
	for _, w := range t.workers {
		if w != nil {
			group.Go(w.close)
		}
	}
	return group.Wait()
}
