package hba2c

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/pool"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

const (
	// settled is the step at which an Agent's schedules stop, so that it learns
	// as readily after a year as it did then.
	settled = 1_000_000
	// normaliserMemory is about how many steps the observations' statistics reach back.
	normaliserMemory = 1 << 18
	// leastFrame is the fewest decisions that are worth an update, and
	// steadyFrame the fewest that get the whole step.
	leastFrame, steadyFrame = 16, 64
	// backupEvery is the updates between copies of the learner.
	backupEvery = 64
)

// start publishes the first policy, and starts the goroutine that learns.
func (a *Agent) start() {
	a.policy.Store(a.student.policy.clone())
	a.ledger.frame = a.student.frameSize()
	ctx, stop := context.WithCancel(context.Background())
	a.stop, a.patience = stop, time.NewTicker(a.student.opts.Interval)
	a.stopped.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-a.ledger.full:
				a.Wait()
			case <-a.patience.C:
				a.update(leastFrame)
			case <-ctx.Done():
			}
		}
	})
}

// Wait returns when the Agent has learned from the full frames that are queued.
// A service has no need of it. A simulator that calls it after every step never
// outruns the learner, and with one goroutine its runs repeat exactly.
func (a *Agent) Wait() {
	a.student.Lock() // so that an update in hand is over
	frames := a.ledger.frames()
	a.student.Unlock()
	for range frames {
		a.update(math.MaxInt)
	}
}

// update learns from one frame, or from as few as least records, if it can.
func (a *Agent) update(least int) {
	s := a.student
	s.Lock()
	defer s.Unlock()
	if a.frozen.Load() || a.ledger.closed.Load() {
		return
	}
	if s.records = a.ledger.take(s.records[:0], least); len(s.records) == 0 {
		return
	}
	learned := s.learn()
	if learned {
		a.policy.Store(s.policy.clone())
	}
	a.ledger.finish(s.records, learned, s.frameSize())
	a.patience.Reset(s.opts.Interval)
}

// A student is an Agent's learner. Its lock is held through an update, so
// nothing on a caller's path takes it.
type student struct {
	sync.Mutex
	cfg     Config
	opts    AgentOptions
	threads *pool.Pool
	learner *learn.Learner
	policy  *Policy // the learner's own
	frame   *learn.Frame
	records []*record

	backup      *tensorfile.File
	sinceBackup int
}

func newStudent(spec Spec, cfg Config, opts AgentOptions) (*student, error) {
	cfg.Threads = max(cfg.Threads, 1) // the cores are the service's
	s := &student{cfg: cfg, opts: opts, threads: pool.New(cfg.threads())}
	if err := s.build(spec); err != nil {
		s.threads.Close()
		return nil, err
	}
	return s, nil
}

// build makes a learner that knows nothing.
func (s *student) build(spec Spec) (err error) {
	if s.learner, s.policy, err = newLearner(spec, &s.cfg, s.cfg.Lanes*s.cfg.horizon(settled), s.threads); err == nil {
		s.frame, s.learner.Bonus.Floor = s.learner.NewFrame(), float32(*s.opts.Explore)
	}
	return err
}

func (s *student) age() int64     { return min(s.learner.Steps, settled) }
func (s *student) frameSize() int { return s.cfg.Lanes * s.cfg.horizon(s.age()) }

// learn makes an update from the records. If that diverges it goes back to its
// last copy, and reports false.
func (s *student) learn() bool {
	if s.sinceBackup%backupEvery == 0 {
		s.backup = tensorfile.New("checkpoint")
		s.learner.Move(s.backup)
	}
	s.sinceBackup++
	l := s.learner
	if s.fillFrame(); l.Steps == 0 && !l.Paper {
		s.tameFirstFrame()
	}
	l.Tame(s.frame)
	l.Forget(normaliserMemory)
	if l.Alpha, l.Beta = s.cfg.stepSizes(s.age()); !l.Paper {
		s.cfg.sizeUpdates(l, s.age())
		l.Alpha *= math.Sqrt(min(float64(len(s.records))/steadyFrame, 1))
	}
	if l.Learn(s.frame) != nil {
		// Even the scratch space may hold NaN. Neither call can fail, having worked before.
		_ = s.build(s.policy.spec)
		s.learner.Move(s.backup.Again())
		s.sinceBackup = 1
		return false
	}
	l.Actor.KeepSigma(*s.opts.MinSigma)
	return true
}

// tameFirstFrame does the work of Learner.Tame where there is no earlier frame to
// go by. The middle four fifths of the frame's own values stand in for one.
func (s *student) tameFirstFrame() {
	f := s.frame
	tame := func(value func(row int) *float64, reach func(low, high float64) float64) {
		sorted := make([]float64, f.Steps)
		for i := range sorted {
			sorted[i] = *value(i)
		}
		slices.Sort(sorted)
		low, high := sorted[f.Steps/10], sorted[f.Steps-1-f.Steps/10]
		if r := reach(low, high); r > 0 { // else the rare values are all there is to learn from
			for i := range f.Steps {
				*value(i) = min(max(*value(i), low-r), high+r)
			}
		}
	}
	tame(func(row int) *float64 { return &f.Reward[row] }, func(low, high float64) float64 { return 100 * max(-low, high) })
	for _, at := range s.learner.Normaliser.DenseAt {
		// For a normal distribution, that is about 30 standard deviations.
		tame(func(row int) *float64 { return &f.ObsRow(row)[at] }, func(low, high float64) float64 { return 11 * (high - low) })
	}
}

// fillFrame lays the records out as trajectories. One is cut, and bootstrapped
// from the observation that followed, wherever its next decision is missing.
func (s *student) fillFrame() {
	f, records := s.frame, s.records
	slices.SortFunc(records, func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.episode, b.episode), cmp.Compare(a.id, b.id))
	})
	f.Steps, f.Rows = len(records), len(records)
	for i, r := range records {
		copy(f.ObsRow(i), r.obs)
		f.CopyRow(i, &r.actions, 0)
		f.Reward[i] = r.reward
		switch {
		case r.end == Terminated:
			f.Next[i] = learn.Terminal
		case i+1 < len(records) && records[i+1].previous == r.id:
			f.Next[i] = int32(i + 1)
		default:
			f.Bootstrap(i, r.next)
		}
	}
}
