package sweep

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/slurm"
)

const (
	arraysFolder = "slurm"        // a folder for each array, with its tasks and logs
	queuedFile   = "slurm/queued" // the name of an array that may still be in the queue
	binFolder    = "bin"          // in an array's folder: the program as it was when submitted

	// A task takes trials up to this many steps for each of its cores: a minute or so of work.
	stepsPerTask = 20e6
	gymStepCost  = 10
)

// A Cluster runs trials as Slurm job arrays, one array at a time.
type Cluster struct {
	Command       []string // as in Local; it runs from a copy, which the nodes can see
	TaskCommand   string   // the program's argument that calls ServeTask, once a folder is added
	Jobs          int      // tasks at a time; 0 is left to the cluster
	TrialsPerTask int      // 0 packs them by their steps
	Resources     slurm.Resources
	Say           func(format string, args ...any)
}

// A task is the work of one task of an array.
type task struct {
	Local  Local
	Dir    string
	Trials []Trial
}

func taskFile(arrayDir string, number int) string {
	return filepath.Join(arrayDir, fmt.Sprintf("task-%d.json", number))
}

// ServeTask is one task of the array in arrayDir. When it is requeued, it passes
// over the trials that are over, and resumes the others.
func ServeTask(ctx context.Context, arrayDir string, say func(format string, args ...any)) error {
	number, err := slurm.TaskNumber()
	if err != nil {
		return err
	}
	data, err := os.ReadFile(taskFile(arrayDir, number))
	if err != nil {
		return err
	}
	var t task
	if err := json.Unmarshal(data, &t); err != nil {
		return err
	}
	return t.Local.Run(ctx, t.Dir, t.Trials, func(done int, _ string) { say("%d of %d trials are over", done, len(t.Trials)) })
}

// Run implements Runner. It follows an array that is already queued, and submits
// another for what a time limit or the size of an array left over.
func (c Cluster) Run(ctx context.Context, dir string, trials []Trial, progress func(int, string)) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	w := &watch{dir: dir, total: len(trials), missing: slices.Clone(trials), progress: progress}
	for len(w.missing) > 0 {
		before := w.logged()
		if w.name, err = queuedArray(dir); err != nil {
			return err
		}
		own := w.name == ""
		if !own {
			c.Say("Following the array %s, which is already in the queue.", w.name)
		} else if w.name, err = c.submit(ctx, dir, w.missing); err != nil {
			return err
		}
		left := len(w.missing)
		status, err := w.follow(ctx, c.Say)
		logs := filepath.Join(dir, arraysFolder, w.name)
		switch {
		case err != nil || len(w.missing) == 0:
			return err
		case status.Stopped != "":
			return fmt.Errorf("a task ended as %s, with %s missing. The logs are in %s", status.Stopped, plural(len(w.missing), "trial"), logs)
		case own && len(w.missing) == left && w.logged() == before:
			return fmt.Errorf("the array ended and no trial got further: is the time limit too short? The logs are in %s", logs)
		}
	}
	return nil
}

// pack deals trials out to at most limit tasks. Those that do not fit wait for the next array.
func (c Cluster) pack(trials []Trial, limit int) [][]Trial {
	var count int
	if c.TrialsPerTask > 0 {
		trials = trials[:min(len(trials), limit*c.TrialsPerTask)]
		count = (len(trials)-1)/c.TrialsPerTask + 1
	} else {
		work := 0.0
		for _, t := range trials {
			cost := float64(t.Config.Steps)
			if t.Env.isGym() {
				cost *= gymStepCost
			}
			work += min(cost/stepsPerTask, 1)
		}
		count = min(int(math.Ceil(work/float64(max(c.Resources.CPUs, 1)))), limit)
	}
	tasks := make([][]Trial, count)
	for i, t := range trials {
		tasks[i%count] = append(tasks[i%count], t)
	}
	return tasks
}

func (c Cluster) submit(ctx context.Context, dir string, trials []Trial) (name string, err error) {
	limit, err := slurm.MaxTasks()
	if err != nil {
		return "", err
	}
	name = "hba2c-" + strings.ToLower(rand.Text()[:10])
	arrayDir, tasks := filepath.Join(dir, arraysFolder, name), c.pack(trials, limit)
	program, err := c.stage(dir, arrayDir, tasks)
	if err == nil { // before sbatch, so that no crash can leave an array that nothing knows of
		err = atomicfile.WriteBytes(filepath.Join(dir, queuedFile), []byte(name))
	}
	if err != nil {
		return "", err
	}
	id, err := slurm.Array{
		Name: name, Dir: arrayDir, Command: []string{program, c.TaskCommand, arrayDir},
		Tasks: len(tasks), AtOnce: c.Jobs, Resources: c.Resources,
	}.Submit()
	if err != nil && ctx.Err() != nil { // Ctrl-C ended sbatch, perhaps too late
		return "", cmp.Or(slurm.Cancel(name), ctx.Err())
	}
	if err == nil {
		c.Say("Submitted job %s, the array %s, with %s.", id, name, plural(len(tasks), "task"))
	}
	return name, err
}

// stage writes what the tasks read, and returns the copy of the program. The
// original may be rebuilt while they wait, or lie in this machine's own /tmp.
func (c Cluster) stage(dir, arrayDir string, tasks [][]Trial) (program string, err error) {
	program = filepath.Join(arrayDir, binFolder, filepath.Base(c.Command[0]))
	binary, err := os.ReadFile(c.Command[0])
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(program), 0o777), os.WriteFile(program, binary, 0o777)); err != nil {
		return "", err
	}
	local := Local{Command: append([]string{program}, c.Command[1:]...), Cores: max(c.Resources.CPUs, 1)}
	for i, trials := range tasks {
		data, err := json.Marshal(task{local, dir, trials})
		err = cmp.Or(err, os.WriteFile(taskFile(arrayDir, i), data, 0o666))
		for _, t := range trials { // so that an edited sweep file cannot disown a queued trial
			err = cmp.Or(err, os.MkdirAll(filepath.Join(dir, t.Run), 0o777))
		}
		if err != nil {
			return "", err
		}
	}
	return program, nil
}
