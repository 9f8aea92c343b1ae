package hba2c

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hba2c/hba2c/internal/stream"
)

// The failures of an Agent, for errors.Is. None changes anything.
var (
	// ErrNotPending is a report on a decision that does not await one: it was
	// reported before, or abandoned, or never made.
	ErrNotPending = errors.New("the decision is not waiting for a reward")
	// ErrClosed is the use of an Agent after Close.
	ErrClosed = errors.New("the agent is closed")
)

// An Agent learns inside a program that owns its loop. Ask it for an action,
// with [Agent.Decide] or through a [Stream], and [Agent.Report] the reward when
// it is known. A goroutine of its own learns from the reports and publishes
// better policies, and no decision or report waits for it.
//
// All methods are safe for concurrent use. An Agent explores until it is frozen.
type Agent struct {
	policy atomic.Pointer[Policy]
	frozen atomic.Bool
	source sharedSource
	rng    *rand.Rand // of source

	ledger  *ledger
	student *student

	patience *time.Ticker // for a full frame
	stop     context.CancelFunc
	stopped  sync.WaitGroup
}

// A Decision names one action, until its reward is reported. It is a number
// below 2^53, so it can travel with a request, even in JSON. 0 is never one.
type Decision uint64

// NewAgent starts an Agent that knows nothing. Close it afterwards.
//
// Of cfg it ignores what concerns evaluation, and Steps only sets K of the
// corollary schedule. Lanes times Horizon is the decisions behind one update,
// and 0 Threads is one.
func NewAgent(spec Spec, cfg Config, opts AgentOptions) (*Agent, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	cfg, err := cfg.Resolve()
	if err != nil {
		return nil, err
	}
	a, err := newAgent(spec, cfg, opts)
	if err != nil {
		return nil, err
	}
	a.start()
	return a, nil
}

func newAgent(spec Spec, cfg Config, opts AgentOptions) (*Agent, error) {
	opts, err := opts.resolve(spec, cfg.MemoryLimitGB)
	if err != nil {
		return nil, err
	}
	s, err := newStudent(spec, cfg, opts)
	if err != nil {
		return nil, err
	}
	a := &Agent{student: s, ledger: newLedger(s.policy.layout, opts)}
	a.source.state.Store(stream.New(cfg.Seed, "actions", 0).Uint64())
	a.rng = rand.New(&a.source)
	return a, nil
}

// Decide sets action for a problem of one step, where what is done now does not
// affect later rewards. The mask is as for [Policy.ActMasked], and nil without one.
func (a *Agent) Decide(action *Action, obs []float64, legal []bool) (Decision, error) {
	return a.act(nil, action, obs, legal)
}

func (a *Agent) act(s *Stream, action *Action, obs []float64, legal []bool) (Decision, error) {
	p := a.policy.Load()
	if len(legal) > 0 && !p.spec.Masked {
		return 0, errors.New("the agent was given an action mask, but its Spec is not Masked")
	}
	if a.ledger.closed.Load() {
		return 0, ErrClosed
	}
	if a.frozen.Load() {
		if err := p.ActMasked(action, obs, legal); err != nil {
			return 0, err
		}
		return a.ledger.open(s, obs, nil), nil
	}
	if err := p.check(obs, legal); err != nil {
		return 0, err
	}
	d := p.sample(action, obs, legal, a.rng)
	defer p.deciders.Put(d)
	return a.ledger.open(s, obs, &d.actions), nil
}

// largestReward leaves room in the critic's float32 for sums of rewards.
const largestReward = 1e25

// yieldEvery is how often a caller offers its core to a learner that is behind,
// which would otherwise wait out the time slice of every busy goroutine.
const yieldEvery = 64

// Report gives a decision its reward. It may come from any goroutine, in any
// order, or never. A reward that is not finite is an error, and leaves the
// decision waiting.
func (a *Agent) Report(d Decision, reward float64) error {
	if !(math.Abs(reward) <= largestReward) {
		return fmt.Errorf("the reward is %g, not a number within ±%g", reward, largestReward)
	}
	behind, err := a.ledger.report(d, reward)
	if behind && d%yieldEvery == 0 {
		runtime.Gosched()
	}
	return err
}

// Policy returns the latest policy. Its Act is greedy, and teaches the Agent nothing.
func (a *Agent) Policy() *Policy { return a.policy.Load() }

// Freeze stops learning and exploring: once it returns the policy stays as it
// is, and each action is the most likely one. Reports are still checked.
func (a *Agent) Freeze() {
	a.student.Lock() // so that an update in hand is over
	defer a.student.Unlock()
	a.frozen.Store(true)
}

// Unfreeze undoes Freeze.
func (a *Agent) Unfreeze() { a.frozen.Store(false) }

// Stats returns the counters, all as they stood at one moment.
func (a *Agent) Stats() AgentStats {
	stats := a.ledger.snapshot()
	stats.Frozen = a.frozen.Load()
	return stats
}

// Close stops the Agent. Its Policy, Stats and checkpoint remain.
func (a *Agent) Close() error {
	a.ledger.closed.Store(true)
	a.stop()
	a.stopped.Wait()
	a.student.Lock()
	defer a.student.Unlock()
	a.student.threads.Close()
	return nil
}

// A Stream is one sequence of decisions, in which each may affect the rewards
// of those after it: a connection, a machine, a game. It holds no resources, so
// it can simply be dropped.
type Stream struct {
	agent *Agent
	// Guarded by the ledger.
	first, last Decision // of the episode, or 0 between episodes
}

// NewStream returns a Stream at the start of an episode.
func (a *Agent) NewStream() *Stream { return &Stream{agent: a} }

// Act sets action. The observation is also what followed the Stream's last
// decision, whose reward need not have been reported yet.
func (s *Stream) Act(action *Action, obs []float64) (Decision, error) {
	return s.agent.act(s, action, obs, nil)
}

// ActMasked is Act among the legal values only, for a Spec that is Masked.
func (s *Stream) ActMasked(action *Action, obs []float64, legal []bool) (Decision, error) {
	return s.agent.act(s, action, obs, legal)
}

// End says that the Stream's last decision ended its episode, and the next Act
// starts another. Truncated needs the observation that followed that decision,
// and Terminated ignores it. A task without episodes never calls End.
func (s *Stream) End(end End, obs []float64) error {
	switch p := s.agent.Policy(); end {
	case Terminated:
		obs = nil
	case Truncated:
		if err := p.checkObservation(p.normaliser, obs); err != nil {
			return err
		}
	default:
		return fmt.Errorf("an episode ends as terminated or truncated, not as %v", end)
	}
	return s.agent.ledger.end(s, end, obs)
}

// A sharedSource is SplitMix64 (Steele, Lea and Flood). Its state is one sum,
// so all callers can draw from it without a lock, and it is easy to save.
type sharedSource struct{ state atomic.Uint64 }

func (s *sharedSource) Uint64() uint64 {
	x := s.state.Add(0x9e3779b97f4a7c15)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
