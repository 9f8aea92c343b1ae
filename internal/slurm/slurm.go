// Package slurm submits, watches and cancels job arrays through Slurm's commands.
//
// An array is known by its name, which the caller records before submitting, so
// that a crash just after sbatch cannot lose track of it.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// script is the whole job script. The command comes as its arguments, so no path or value is ever read as shell.
const script = "#!/bin/sh\nexec \"$@\"\n"

// patience bounds one command, should the controller hang.
const patience = 2 * time.Minute

// Resources are what each task asks for. A zero field is left to the cluster.
type Resources struct {
	Partition, Time, Account, QOS, Memory string
	CPUs                                  int
}

var timeLimit = regexp.MustCompile(`^((\d+-)?\d+(:\d+){0,2}|(?i:infinite|unlimited))$`)

// CheckTime fails if Slurm would not take a time limit.
func CheckTime(limit string) error {
	if !timeLimit.MatchString(limit) {
		return fmt.Errorf("%q is not a time limit: write minutes, HH:MM:SS or DAYS-HH:MM:SS", limit)
	}
	return nil
}

// An Array is a job array whose tasks all run one command, in the current
// folder and environment. Each finds its number with TaskNumber.
type Array struct {
	Name    string
	Dir     string // an absolute path, for the script and the logs
	Command []string
	Tasks   int
	AtOnce  int // the most tasks that run together; 0 is no limit
	Resources
}

// Submit queues the array, and returns its job id.
func (a Array) Submit() (string, error) {
	path := filepath.Join(a.Dir, "job.sh")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		return "", err
	}
	out, err := run("sbatch", slices.Concat(a.options(), []string{path}, a.Command)...)
	id, _, _ := strings.Cut(strings.TrimSpace(out), ";") // a cluster's name may follow
	return id, err
}

func (a Array) options() []string {
	indexes := fmt.Sprintf("0-%d", a.Tasks-1)
	if a.AtOnce > 0 {
		indexes += fmt.Sprintf("%%%d", a.AtOnce)
	}
	options := []string{
		"--parsable", "--job-name=" + a.Name, "--array=" + indexes, "--requeue", "--export=ALL",
		"--ntasks=1", fmt.Sprintf("--cpus-per-task=%d", max(a.CPUs, 1)),
		"--open-mode=append", "--output=" + logPattern(a.Dir),
	}
	for _, o := range [][2]string{{"partition", a.Partition}, {"time", a.Time}, {"account", a.Account}, {"qos", a.QOS}, {"mem", a.Memory}} {
		if o[1] != "" {
			options = append(options, "--"+o[0]+"="+o[1])
		}
	}
	return options
}

// logPattern names each task's log in dir. Slurm expands % all through the
// path, and nowhere once it holds a backslash: then the tasks share one log.
func logPattern(dir string) string {
	if strings.Contains(dir, `\`) {
		return strings.ReplaceAll(dir, `\`, `\\`) + "/tasks.log"
	}
	return strings.ReplaceAll(dir, "%", "%%") + "/task-%a.log"
}

// TaskNumber is the index of this process in its array.
func TaskNumber() (int, error) {
	n, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil {
		return 0, errors.New("this is not a task of a Slurm array")
	}
	return n, nil
}

// MaxTasks is the most tasks that the cluster takes in one array.
func MaxTasks() (int, error) {
	config, err := run("scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	return maxTasks(config)
}

func maxTasks(config string) (int, error) {
	var limits []int
	for _, match := range regexp.MustCompile(`(?i)\b(?:MaxArraySize|max_array_tasks) *= *(\d+)`).FindAllStringSubmatch(config, -1) {
		n, _ := strconv.Atoi(match[1])
		limits = append(limits, n)
	}
	if len(limits) == 0 || slices.Min(limits) == 0 {
		return 0, errors.New("this cluster takes no job arrays: its MaxArraySize is 0")
	}
	return slices.Min(limits), nil
}

// A Status counts the tasks of an array that Slurm still remembers.
type Status struct {
	Running, Waiting int
	Reason           string // why one of them waits
	// Stopped is the state of a task that was cancelled or broke down. A time
	// limit, a preemption or a lost node is no such end.
	Stopped string
}

// Queued reports whether any task is still to end.
func (s Status) Queued() bool { return s.Running+s.Waiting > 0 }

// Query looks up the array with that name.
func Query(name string) (Status, error) {
	out, err := run("squeue", "--noheader", "--all", "--array", "--states=all", "--name="+name, "--format=%T|%r")
	return parseStatus(out), err
}

func parseStatus(out string) (s Status) {
	for line := range strings.Lines(out) {
		state, reason, found := strings.Cut(strings.TrimSpace(line), "|")
		if !found { // a cluster's name
			continue
		}
		switch state {
		case "COMPLETED", "TIMEOUT", "PREEMPTED", "NODE_FAIL":
		case "CANCELLED", "FAILED", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE":
			s.Stopped = state
		case "RUNNING", "COMPLETING":
			s.Running++
		default:
			s.Waiting, s.Reason = s.Waiting+1, reason
		}
	}
	return s
}

// Cancel asks every task of the array with that name to end.
func Cancel(name string) error {
	_, err := run("scancel", "--name="+name)
	return err
}

// run does not end with the caller's interrupt, which is just when scancel is needed.
func run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// A user's defaults for these would hide the array, or ask before cancelling it.
	cmd.Env = slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_WAIT=)`).MatchString)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", program, err, &stderr)))
	}
	return string(out), nil
}
