package envtest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/stream"
)

// blank fills an observation before each call. No arithmetic makes this NaN.
const blank = 0x7ff8_0000_b1a2_c0de

func isBlank(x float64) bool { return math.Float64bits(x) == blank }

// spare is the capacity behind an observation, where writes past its end land.
const spare = 64

// A subject is one copy of the environment, called as training calls it.
type subject struct {
	*checker
	env     hba2c.Env
	rng     *stream.Stream
	episode int
	steps   int64 // in the episode
	outcome
}

// An outcome is all that a Reset or a Step gave.
type outcome struct {
	obs    []float64
	mask   []bool
	reward float64
	end    hba2c.End
}

func (c *checker) newSubject() (*subject, error) {
	env, err := c.newCopy()
	if err != nil {
		return nil, err
	}
	c.subjects++
	size := len(c.observations)
	buffers := outcome{obs: make([]float64, size, size+spare), mask: make([]bool, c.spec.MaskSize())}
	return &subject{checker: c, env: env, rng: stream.New(0, "", 0), outcome: buffers}, nil
}

func (c *checker) newCopy() (hba2c.Env, error) {
	if c.lanes != nil {
		return lane{c.lanes, c.subjects}, nil
	}
	var env hba2c.Env
	if err := guard("making the environment", func() error { env = c.newEnv(); return nil }); err != nil {
		return nil, err
	}
	if closer, ok := env.(io.Closer); ok {
		c.closers = append(c.closers, closer)
	}
	if err := c.readSpec(env); err != nil {
		return nil, err
	}
	batcher, ok := env.(hba2c.Batcher)
	if !ok {
		return env, nil
	}
	c.lanes = &lanes{spec: c.spec, out: hba2c.NewOutcomes(c.spec, copies)}
	if err := guard("NewBatch", func() (err error) { c.lanes.batch, err = batcher.NewBatch(copies); return err }); err != nil {
		return nil, err
	}
	c.closers = append(c.closers, c.lanes.batch)
	return lane{c.lanes, c.subjects}, nil
}

func (c *checker) readSpec(env hba2c.Env) error {
	if env == nil {
		return Finding{KindSpec, "the function that makes the environment returned nil", "return a new environment from each call"}
	}
	spec, err := hba2c.SpecOf(env)
	if err != nil {
		return Finding{KindSpec, "the Spec is not valid: " + err.Error(), "change what Spec returns"}
	}
	if c.subjects == 0 {
		c.spec, c.observations, c.actions = spec, hba2c.Elements(spec.Observation), hba2c.Elements(spec.Action)
	}
	if err := c.spec.Fits(spec); err != nil {
		return Finding{KindSpec, "two copies have different spaces, so a policy for one cannot run on the other: " + err.Error(),
			"return the same fields in the same order every time; ranging over a map changes the order"}
	}
	return nil
}

// where names the call in hand.
func (s *subject) where() string {
	if s.steps == 0 {
		return fmt.Sprintf("on reset of episode %d", s.episode+1)
	}
	return fmt.Sprintf("at step %d of episode %d", s.steps, s.episode+1)
}

// reset starts an episode, whose number is all that its seed depends on.
func (s *subject) reset(episode int) error {
	s.episode, s.steps, s.reward, s.end = episode, 0, 0, hba2c.Running
	s.rng.Restart(s.opts.Seed, "check", int64(episode))
	return s.observe("Reset", func() error { return s.env.Reset(s.rng.Rand, s.obs) })
}

func (s *subject) step(a hba2c.Action) error {
	s.steps++
	a = cloneAction(a) // it may write to it
	return s.observe("Step", func() (err error) {
		s.reward, s.end, err = s.env.Step(a, s.obs)
		return err
	})
}

// observe calls a method that fills the observation, and then asks for the mask.
func (s *subject) observe(method string, call func() error) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	fill(s.obs[:cap(s.obs)], math.Float64frombits(blank))
	fill(s.mask, true)
	if err := s.call(method, call, len(s.obs), s.mendSize()); err != nil {
		return err
	}
	if s.end == hba2c.Running && s.spec.Masked {
		ask := func() error { s.env.(hba2c.Masker).ActionMask(s.mask); return nil }
		if err := s.call("ActionMask", ask, len(s.mask), "the mask has one entry for each value of each discrete action, in order, from index 0"); err != nil {
			return err
		}
	}
	if s.end == hba2c.Running && s.steps > 0 && s.steps == int64(s.spec.TimeLimit) {
		s.end = hba2c.Truncated
	}
	return nil
}

func (s *subject) mendSize() string {
	return fmt.Sprintf("set each of obs[0] to obs[%d] in every Reset and Step, or change Spec.Observation to match", len(s.observations)-1)
}

// call guards a method that fills a slice of that size, and knows an index just past its end.
func (s *subject) call(method string, call func() error, size int, mend string) error {
	err := guard(method+" "+s.where(), call)
	if f, ok := errors.AsType[Finding](err); ok && f.Kind == KindPanic && strings.Contains(f.Problem, fmt.Sprintf("[%d] with length %d\n", size, size)) {
		return Finding{KindSize, f.Problem, "if that slice is the method's argument, " + mend}
	}
	return err
}

// guard runs the user's code, and turns its error or its panic into a Finding.
func guard(what string, call func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = Finding{KindPanic, fmt.Sprintf("%s panicked: %v\n%s", what, r, usersStack()),
				"fix the first line listed; Step must take any legal action inside Spec.Action"}
		}
	}()
	if err := call(); err != nil {
		if f, ok := errors.AsType[Finding](err); ok {
			return f
		}
		return Finding{KindError, fmt.Sprintf("%s failed: %v", what, err),
			"remove the cause that this names, since training would stop there too"}
	}
	return nil
}

// usersStack lists the calls between a panic and this package.
func usersStack() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var lines []string
	for frame, more := frames.Next(); more && !strings.Contains(frame.Function, "/envtest."); frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			lines = append(lines, fmt.Sprintf("    %s (%s:%d)", frame.Function, frame.File, frame.Line))
		}
	}
	return strings.Join(lines, "\n")
}

func fill[T any](list []T, value T) {
	for i := range list {
		list[i] = value
	}
}
