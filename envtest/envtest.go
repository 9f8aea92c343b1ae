// Package envtest checks an [hba2c.Env], as testing/fstest checks a file system.
//
// It plays random legal actions, and then plays some of those episodes again in
// other copies of the environment. Equal environments give equal reports.
package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hba2c/hba2c"
)

// TestEnv checks the environments that newEnv makes, and returns an error that
// lists their faults, or nil. Inside a test:
//
//	if err := envtest.TestEnv(newBattery); err != nil {
//		t.Fatal(err)
//	}
func TestEnv[E hba2c.Env](newEnv func() E) error {
	report, err := Check(context.Background(), newEnv, Options{})
	return errors.Join(err, report.Err())
}

// Options adjust a check. The zero value is the default.
type Options struct {
	// Steps is about how many steps to play; 0 is 10,000. A task without a time
	// limit gets five times as many to end an episode in.
	Steps int64
	// Seed chooses the episodes and the actions.
	Seed int64
}

// A Kind is a class of Finding.
type Kind string

// The kinds of Finding.
const (
	KindSpec    Kind = "spec"    // the Spec is not valid, or differs between copies
	KindSize    Kind = "size"    // more or fewer values than the Spec has
	KindFinite  Kind = "finite"  // a NaN or an infinity
	KindBounds  Kind = "bounds"  // a value outside its field
	KindMask    Kind = "mask"    // a choice with no legal value
	KindEnd     Kind = "end"     // episodes that never end, or end in the wrong way
	KindSeed    Kind = "seed"    // a seed that does not repeat
	KindLeak    Kind = "leak"    // state that outlives Reset
	KindShared  Kind = "shared"  // state that copies share
	KindRestore Kind = "restore" // saved state that does not restore
	KindPanic   Kind = "panic"   // a method panicked
	KindError   Kind = "error"   // a method returned an error
)

// A Finding is one thing that is wrong, where it was first seen.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Problem string `json:"problem"`
	Mend    string `json:"mend"`
}

func (f Finding) Error() string { return fmt.Sprintf("%s\n  To mend: %s", f.Problem, f.Mend) }

// A Report is what a check found.
type Report struct {
	// Episodes and Steps count the play, without the replays.
	Episodes int   `json:"episodes"`
	Steps    int64 `json:"steps"`
	// Faults must be mended. Warnings may be as the task's author meant them.
	Faults   []Finding `json:"faults"`
	Warnings []Finding `json:"warnings"`
}

// Err joins the faults, and is nil if there are none.
func (r Report) Err() error {
	var faults []error
	for _, f := range r.Faults {
		faults = append(faults, f)
	}
	return errors.Join(faults...)
}

// Check plays the environments that newEnv makes, and closes them. Whatever
// they do wrong, even a panic, goes in the Report. The error is for a check
// that could not be made or was cancelled.
func Check[E hba2c.Env](ctx context.Context, newEnv func() E, opts Options) (Report, error) {
	if newEnv == nil {
		return Report{}, errors.New("the function that makes the environment is nil")
	}
	if opts.Steps < 0 {
		return Report{}, fmt.Errorf("cannot play %d steps", opts.Steps)
	}
	opts.Steps = cmp.Or(opts.Steps, 10_000)
	c := &checker{
		ctx: ctx, opts: opts, newEnv: func() hba2c.Env { return newEnv() },
		report: Report{Faults: []Finding{}, Warnings: []Finding{}}, seen: map[topic]Finding{},
	}
	c.stop(c.run())
	for _, closer := range slices.Backward(c.closers) {
		c.stop(guard("Close", closer.Close))
	}
	return c.report, ctx.Err()
}

// A checker is one call of Check. Where its methods return an error the check
// cannot go on, and the error is a Finding or the context's.
type checker struct {
	ctx    context.Context
	opts   Options
	newEnv func() hba2c.Env

	spec                  hba2c.Spec
	observations, actions []hba2c.Element
	subjects              int // made so far
	lanes                 *lanes
	closers               []io.Closer
	tapes                 []*tape

	report Report
	seen   map[topic]Finding
}

// A topic is reported once, however often it goes wrong.
type topic struct {
	kind    Kind
	about   string
	warning bool
}

func (c *checker) run() error {
	first, err := c.newSubject()
	if err != nil {
		return err
	}
	if err := c.explore(first); err != nil {
		return err
	}
	if err := c.checkReplays(first); err != nil {
		return err
	}
	c.checkSurplus(first)
	return nil
}

// add reports a finding, unless its topic has been reported. A fault replaces a warning.
func (c *checker) add(t topic, problem, mend string) {
	if c.seen[t] != (Finding{}) || c.seen[topic{t.kind, t.about, false}] != (Finding{}) {
		return
	}
	r, f := &c.report, Finding{t.kind, problem, mend}
	if c.seen[t] = f; t.warning {
		r.Warnings = append(r.Warnings, f)
		return
	}
	r.Faults = append(r.Faults, f)
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w Finding) bool { return w == c.seen[topic{t.kind, t.about, true}] })
}

// stop reports the finding that ended the check, if one did.
func (c *checker) stop(err error) {
	if f, ok := errors.AsType[Finding](err); ok && c.ctx.Err() == nil {
		c.add(topic{kind: f.Kind, about: f.Problem}, f.Problem, f.Mend)
	}
}
