// Package cli is the hba2c command. A program that calls Main with its own
// environments gets the whole command for them:
//
//	func main() { cli.Main(newBattery) }
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/settings"
)

// commands is the command line. Each command has a file of its own, and a
// method Run(*app) error.
type commands struct {
	JSON bool `help:"Print the result as one JSON object on stdout."`

	Train  trainCmd  `cmd:"" help:"Train a policy, in a new run folder."`
	Eval   evalCmd   `cmd:"" help:"Play a policy on fresh episodes."`
	Resume resumeCmd `cmd:"" help:"Carry on a stopped run, or extend a finished one."`
	Report reportCmd `cmd:"" help:"Write one offline HTML page on how runs went."`
	Export exportCmd `cmd:"" help:"Write a policy as an ONNX model."`

	Check checkCmd `cmd:"" help:"Look for faults in an environment, and say how to mend them."`
	Envs  envsCmd  `cmd:"" help:"List the tasks that this program knows by name."`

	Sweep      sweepCmd      `cmd:"" help:"Compare settings over tasks and seeds, here or on a Slurm cluster."`
	SweepTrial sweepTrialCmd `cmd:"" hidden:""`
	SweepTask  sweepTaskCmd  `cmd:"" hidden:""`

	Lab labCmd `cmd:"" help:"Check the paper's claims on problems that can be solved exactly."`
}

// The exit statuses.
const (
	statusFailure     = 1
	statusUsage       = 2
	statusInterrupted = 130
)

// An app is what every command works with.
type app struct {
	ctx            context.Context // cancelled by SIGINT and SIGTERM
	stdout, stderr io.Writer
	json           bool
	program        string // how to type this program again
	tasks          []func() hba2c.Env
}

// Main runs the command line with the built-in tasks and those that newEnvs
// make, and exits. Each of these is known by the Name in its Spec.
func Main[E hba2c.Env](newEnvs ...func() E) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the program at once
	a := &app{ctx: ctx, stdout: os.Stdout, stderr: os.Stderr, program: programName()}
	// Whatever a Go environment prints must not spoil the JSON.
	os.Stdout = os.Stderr
	for _, newEnv := range newEnvs {
		a.tasks = append(a.tasks, func() hba2c.Env { return newEnv() })
	}
	a.tasks = append(a.tasks, envs.All()...)
	os.Exit(a.run(os.Args[1:]))
}

// run returns the exit status.
func (a *app) run(args []string) int {
	var line commands
	name := filepath.Base(os.Args[0])
	parser := kong.Must(&line, kong.Name(name), kong.Writers(a.stdout, a.stderr), kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Description("Trains reinforcement-learning policies on a CPU, with the heavy-ball actor-critic HB-A2C.\n\n"+
			"Start with: "+a.program+" train Pendulum-v1"))
	parsed, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(a.stderr, "%s: %v\nRun `%s --help` for the commands, or add --help to one.\n", name, err, a.program)
		return statusUsage
	}
	a.json = line.JSON
	if err = parsed.Run(a); err == nil {
		return 0
	}
	fmt.Fprintf(a.stderr, "%s: %v\n", name, err)
	return exitStatus(err)
}

// A usageError is the user's mistake, not the job's failure.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An interruption is a stop on a signal, with a message that says how to carry on.
type interruption string

func (e interruption) Error() string { return string(e) }
func (interruption) Unwrap() error   { return context.Canceled }

func exitStatus(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, setting := errors.AsType[*hba2c.SettingError](err)
	_, file := errors.AsType[*settings.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case usage || setting || file:
		return statusUsage
	}
	return statusFailure
}

// say writes a message for the user. Results go through result.
func (a *app) say(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// result prints what a command found: value with --json, and otherwise the text.
func (a *app) result(value any, text string) error {
	if a.json {
		return json.NewEncoder(a.stdout).Encode(value)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}
