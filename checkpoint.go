package hba2c

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

// A Checkpoint is a run as it stood between two frames. Its fields are for
// reading: Resume does not look at changes to them.
type Checkpoint struct {
	Config Config
	Steps  int64
	// Finished says that the budget was spent or the target reached.
	Finished bool
	// Policy is the best so far. Its Spec is the task's.
	Policy *Policy
	// Influence is, for each entry of the observation, how much the critic's
	// value moves with it: the root mean square change for one standard
	// deviation of a quantity, or for the value of a choice.
	Influence []float64

	file *tensorfile.File
}

// WriteCheckpoint writes all that the run needs to carry on. It fails after
// ErrDiverged, so that the last good checkpoint is kept.
func (t *Trainer) WriteCheckpoint(w io.Writer) error {
	if t.closed {
		return errClosed
	}
	if t.diverged != nil {
		return fmt.Errorf("no checkpoint is written once %w", t.diverged)
	}
	f := newCheckpointFile(&t.cfg, t.Best(), t.learner)
	t.move(f)
	return f.Write(w)
}

// newCheckpointFile holds what any checkpoint has, be it a Trainer's or an Agent's.
func newCheckpointFile(cfg *Config, p *Policy, l *learn.Learner) *tensorfile.File {
	f := tensorfile.New("checkpoint")
	values := map[string]any{}
	for _, s := range cfg.Settings() {
		if !s.field.IsZero() {
			values[s.Key] = s.Value
		}
	}
	f.JSON("config", values)
	p.put(f)
	tensorfile.Array(f, "influence", l.Influence())
	l.Move(f)
	return f
}

// ReadCheckpoint reads and verifies what WriteCheckpoint wrote.
func ReadCheckpoint(r io.Reader) (*Checkpoint, error) {
	f, err := tensorfile.Read(r, "checkpoint")
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{file: f}
	if c.Policy, err = getPolicy(f); err != nil {
		return nil, err
	}
	c.Config, c.Influence = getConfig(f), make([]float64, len(c.Policy.observations))
	tensorfile.Array(f, "influence", c.Influence)
	if tensorfile.Numbers(f, "learner.steps", &c.Steps); c.Steps < 0 {
		f.Fail(errors.New("its count of steps is negative"))
	}
	if f.Has("referee.flags") { // which an Agent's checkpoint lacks
		tensorfile.Numbers(f, "referee.flags", &c.Finished, new(bool))
		c.Finished = c.Finished || c.Steps >= c.Config.Steps
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	return c, nil
}

func getConfig(f *tensorfile.File) Config {
	var values map[string]json.RawMessage
	var cfg Config
	f.JSON("config", &values)
	for _, s := range cfg.Settings() {
		if text, ok := values[s.Key]; ok {
			f.Fail(json.Unmarshal(text, s.field.Addr().Interface()))
		}
	}
	cfg, err := cfg.Resolve()
	f.Fail(err)
	return cfg
}

// ResumeOptions are what a resumed run may change. Zero keeps the checkpoint's value.
type ResumeOptions struct {
	// Steps is the new total. Raising it extends a finished run, also one that
	// stopped at its target, which then no longer stops it.
	Steps   int64
	Threads int
}

// Resume prepares the rest of a run. With the same budget, and environments
// that save their state, it ends bit for bit as the run would have.
func Resume[E Env](c *Checkpoint, newEnv func() E, opts ResumeOptions) (*Trainer, error) {
	if !c.file.Has("referee.steps") {
		return nil, errors.New("this is an Agent's checkpoint: give it to RestoreAgent")
	}
	if opts.Steps != 0 && opts.Steps < min(c.Steps, c.Config.Steps) {
		return nil, &SettingError{"steps", fmt.Sprintf("%d is the new total, and the run has already made %d", opts.Steps, c.Steps)}
	}
	f := c.file.Again()
	cfg := getConfig(f)
	cfg.Steps, cfg.Threads = cmp.Or(opts.Steps, cfg.Steps), cmp.Or(opts.Threads, cfg.Threads)
	t, err := NewTrainer(newEnv, cfg)
	if err != nil {
		return nil, err
	}
	if err := c.Policy.spec.Fits(t.Spec()); err != nil {
		return nil, errors.Join(fmt.Errorf("the run was trained on other spaces than the task's: %w", err), t.Close())
	}
	t.learner.Move(f)
	t.referee.best.moveValues(f)
	if t.move(f); f.Err() != nil {
		return nil, errors.Join(f.Err(), t.Close())
	}
	if t.newEpisodes, err = t.rollout.restoreLanes(f); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	if t.referee.reached && opts.Steps > t.Steps() {
		t.referee.reached, t.referee.pastTarget = false, true
	}
	return t, nil
}

// NewEpisodes reports whether Resume had to start new episodes, because the
// environments' state was not saved.
func (t *Trainer) NewEpisodes() bool { return t.newEpisodes }

// move writes the Trainer's own state to f, or reads it.
func (t *Trainer) move(f *tensorfile.File) {
	h, r := &t.history, t.referee
	tensorfile.Numbers(f, "history", (*int64)(&h.trainTime), &h.rowSteps, (*int64)(&h.rowTime))
	// A stop in an evaluation leaves the frame's row to be made after the resume.
	// Nothing else reads these, so a file may lack them.
	if !f.Reading() || f.Has("history.step_sizes") {
		tensorfile.Numbers(f, "history.step_sizes", &t.learner.Alpha, &t.learner.Critic.Beta)
	}
	tensorfile.Numbers(f, "referee.steps", &r.checkedAt, &r.nextCheck, &r.targetEpisodes)
	tensorfile.Numbers(f, "referee.flags", &r.reached, &r.pastTarget)
	var totals []float64
	for _, played := range r.bestEpisodes {
		totals = append(totals, played.total)
	}
	if tensorfile.Slice(f, "referee.returns", &totals); f.Reading() {
		for _, total := range totals[:len(totals)/wave*wave] {
			r.bestEpisodes = append(r.bestEpisodes, episode{total: total})
		}
	}
	t.rollout.move(f)
}
