package hba2c

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/pool"
)

// ErrDiverged is the failure of a run whose own numbers stopped being finite.
var ErrDiverged = learn.ErrDiverged

var errClosed = errors.New("the Trainer is closed")

// Train learns a policy for the task that newEnv makes, and returns the best by
// evaluation. If the run fails midway or ctx is cancelled, it returns the best
// so far along with the error.
func Train[E Env](ctx context.Context, newEnv func() E, cfg Config) (*Policy, error) {
	t, err := NewTrainer(newEnv, cfg)
	if err != nil {
		return nil, err
	}
	err = t.train(ctx, nil)
	return t.Best(), errors.Join(err, t.Close())
}

// A Trainer is a run that can be watched, saved and resumed. It is not safe for
// concurrent use.
type Trainer struct {
	cfg     Config
	maker   *maker
	threads *pool.Pool
	learner *learn.Learner
	rollout *rollout
	referee *referee
	history history

	diverged    error
	newEpisodes bool
	closed      bool
}

// NewTrainer checks the task and the settings, and prepares a run. Close it afterwards.
func NewTrainer[E Env](newEnv func() E, cfg Config) (*Trainer, error) {
	cfg, err := cfg.Resolve()
	if err != nil {
		return nil, err
	}
	m, err := newMaker(newEnv)
	if err != nil {
		return nil, err
	}
	t := &Trainer{cfg: cfg, maker: m, threads: pool.New(cfg.threads())}
	if err := t.build(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Trainer) build() error {
	cfg := &t.cfg
	learner, policy, err := newLearner(t.maker.spec, cfg, cfg.Lanes*cfg.horizon(math.MaxInt64), t.threads)
	if err != nil {
		return err
	}
	shards, err := newShards(t.maker, policy, cfg.Lanes, t.threads.Threads(), cfg.Seed)
	if err != nil {
		return err
	}
	t.learner, t.rollout = learner, newRollout(policy, shards, cfg.Lanes, learner.NewFrame(), t.threads)
	evaluator, err := newEvaluator(t.maker, policy, *cfg, min(cfg.Lanes, evaluationLanes), t.threads)
	if err != nil {
		return err
	}
	t.referee = &referee{evaluator: evaluator, cfg: cfg, best: policy.clone(), episodes: make([]episode, 0, 2*mostEpisodes)}
	t.referee.schedule(0, false)
	return nil
}

// newLearner fits cfg to the task. The Policy shares the Learner's weights.
func newLearner(spec Spec, cfg *Config, frameSteps int, threads *pool.Pool) (*learn.Learner, *Policy, error) {
	l := newLayout(spec)
	normaliser := l.newNormaliser()
	cfg.fit(normaliser.Shape(), &l.head)
	if err := cfg.checkMemory(l.head.Shape(normaliser.Shape(), cfg.Actor.Hidden), float64(frameSteps)); err != nil {
		return nil, nil, err
	}
	learner := learn.New(cfg.learnerSettings(frameSteps), normaliser, &l.head, threads)
	return learner, newPolicy(l, normaliser, learner.Actor), nil
}

// train is the training loop. Whatever is due is worked out from the steps at
// its top, so a run can stop there and later carry on as if it had not.
func (t *Trainer) train(ctx context.Context, rec Recorder) error {
	if t.closed {
		return errClosed
	}
	for t.diverged == nil {
		if err := t.review(ctx, rec); err != nil {
			return err
		}
		if t.Finished() {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		began := time.Now()
		frame, err := t.rollout.collect(t.cfg.nextHorizon(t.learner))
		if err != nil {
			return fmt.Errorf("after %d steps: %w", t.Steps(), err)
		}
		t.cfg.schedule(t.learner)
		t.diverged = t.learner.Learn(frame)
		t.history.trainTime += time.Since(began)
	}
	return t.diverged
}

// review evaluates the policy and makes a row of metrics, if either is due.
func (t *Trainer) review(ctx context.Context, rec Recorder) (err error) {
	var evaluated []episode
	if t.referee.due(t.Steps()) {
		if evaluated, err = t.referee.check(ctx, t.rollout.policy, t.Steps()); err != nil {
			return err
		}
	}
	if evaluated != nil || t.history.due(t.Steps()) {
		if row := t.history.row(t.learner, t.rollout, evaluated); rec != nil {
			err = rec.Record(row)
		}
	}
	if rec == nil || err != nil {
		return err
	}
	return rec.Frame(t)
}

// Run trains until the budget is spent or the target is reached, and then
// measures the best policy on fresh episodes. The Recorder may be nil. When ctx
// is cancelled Run finishes the frame and returns its error; a checkpoint
// written then resumes exactly.
func (t *Trainer) Run(ctx context.Context, rec Recorder) (Result, error) {
	err := t.train(ctx, rec)
	result := Result{Policy: t.Best(), Steps: t.Steps(), TrainTime: t.history.trainTime}
	if err != nil {
		return result, err
	}
	episodes := t.cfg.EvalEpisodes
	if result.Evaluation, err = t.referee.assess(ctx, result.Policy, "report", episodes, (episodes+3)/4); err != nil {
		return result, err
	}
	if goal := t.cfg.Target; goal != nil {
		result.Solved = new(t.referee.reached || result.Evaluation.Return >= *goal)
	} else if goal = t.maker.spec.Threshold; goal != nil {
		result.Solved = new(result.Evaluation.Return >= *goal)
	}
	return result, nil
}

// Config returns the run's settings, resolved.
func (t *Trainer) Config() Config { return t.cfg }

// Spec describes the task.
func (t *Trainer) Spec() Spec { return t.maker.spec }

// Steps is how many environment steps have been learned from.
func (t *Trainer) Steps() int64 { return t.learner.Steps }

// Finished reports whether the budget is spent or the target is reached.
func (t *Trainer) Finished() bool { return t.Steps() >= t.cfg.Steps || t.referee.reached }

// Best returns the best policy by evaluation, or before any evaluation the latest.
func (t *Trainer) Best() *Policy {
	if t.referee.checkedAt == 0 {
		return t.rollout.policy.clone()
	}
	return t.referee.best.clone()
}

// Value is the critic's present estimate of the discounted return from obs.
func (t *Trainer) Value(obs []float64) (float64, error) {
	if err := t.rollout.policy.checkObservation(t.learner.Normaliser, obs); err != nil {
		return 0, err
	}
	return t.learner.Value(obs), nil
}

// Close releases the environments and the threads. Run and WriteCheckpoint then fail.
func (t *Trainer) Close() error {
	t.closed = true
	t.threads.Close()
	err := t.maker.close()
	if t.rollout != nil {
		err, t.rollout.shards = errors.Join(err, closeShards(t.rollout.shards)), nil
	}
	if t.referee != nil {
		err, t.referee.shards = errors.Join(err, closeShards(t.referee.shards)), nil
	}
	return err
}
