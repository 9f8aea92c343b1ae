package hba2c

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/pool"
)

// Evaluate plays a policy on fresh episodes, first greedily and then sampling.
// Of cfg it reads EvalEpisodes, EvalStepCap, Seed and Threads. The episodes are
// none of those that a run with that seed trained on, or chose its policy by.
func Evaluate[E Env](ctx context.Context, p *Policy, newEnv func() E, cfg Config) (result Evaluation, err error) {
	if cfg, err = cfg.Resolve(); err != nil {
		return result, err
	}
	m, err := newMaker(newEnv)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, m.close()) }()
	if err := p.spec.Fits(m.spec); err != nil {
		return result, fmt.Errorf("the policy was trained on other spaces than the task's: %w", err)
	}
	threads := pool.New(cfg.threads())
	defer threads.Close()
	// The time limit and the names in messages are the task's.
	p = newPolicy(newLayout(m.spec), p.normaliser, p.actor)
	e, err := newEvaluator(m, p, cfg, min(cfg.EvalEpisodes, evaluationLanes), threads)
	if err != nil {
		return result, err
	}
	result, err = e.assess(ctx, p, "evaluate", cfg.EvalEpisodes, cfg.EvalEpisodes)
	return result, errors.Join(err, closeShards(e.shards))
}

// evaluationLanes is the most episodes that are played side by side.
const evaluationLanes = 16

// An episode is the outcome of one.
type episode struct {
	total  float64
	length int64
	capped bool
}

// A series names endless episodes. Number i always has the same random streams.
type series struct {
	purpose string
	first   int64
	greedy  bool
}

// An evaluator plays episodes in environments that training never touches.
type evaluator struct {
	shards  []*shard
	players []player
	lanes   int
	seed    int64
	stepCap int64
	threads *pool.Pool
	job     pool.Job
	played  int64 // steps, since its user last cleared it

	// The request in hand.
	ctx      context.Context
	policy   *Policy
	series   series
	episodes []episode
}

// A player is what a shard needs to evaluate.
type player struct {
	record  learn.Actions
	playing []int // for each lane, its episode
	live    []int
	fresh   []int
}

func newEvaluator(m *maker, p *Policy, cfg Config, lanes int, threads *pool.Pool) (*evaluator, error) {
	shards, err := newShards(m, p, lanes, threads.Threads(), cfg.Seed)
	if err != nil {
		return nil, err
	}
	e := &evaluator{shards: shards, lanes: lanes, seed: cfg.Seed, threads: threads}
	if m.spec.TimeLimit == 0 {
		e.stepCap = int64(cfg.EvalStepCap)
	}
	for _, s := range shards {
		n := len(s.lanes)
		s.rows = learn.Count(n)
		e.players = append(e.players, player{learn.NewActions(&p.head, n), make([]int, n), make([]int, 0, n), make([]int, 0, n)})
	}
	e.job = func(task, _ int) { shards[task].err = e.playShard(shards[task], &e.players[task]) }
	return e, nil
}

// extend plays the next count episodes of a series, and appends them to those before.
func (e *evaluator) extend(ctx context.Context, p *Policy, s series, before []episode, count int) ([]episode, error) {
	all := append(before, make([]episode, count)...) //nolint:gocritic // before is kept for a failure
	s.first += int64(len(before))
	e.ctx, e.policy, e.series, e.episodes = ctx, p, s, all[len(before):]
	e.threads.Run(len(e.shards), e.job)
	if err := firstError(e.shards); err != nil {
		return before, fmt.Errorf("in evaluation: %w", err)
	}
	for _, played := range e.episodes {
		e.played += played.length
	}
	return all, nil
}

// playShard has lane i play episodes i, i + lanes, and so on.
func (e *evaluator) playShard(s *shard, p *player) error {
	p.live, p.fresh = p.live[:0], p.fresh[:0]
	for i := range s.lanes {
		e.begin(s, p, i, s.lanes[i].number)
	}
	for len(p.live) > 0 {
		if err := e.ctx.Err(); err != nil {
			return err
		}
		if err := s.reset(e.policy, p.fresh); err != nil {
			return err
		}
		if err := s.step(e.policy, p.live, &p.record, e.series.greedy); err != nil {
			return err
		}
		stepped := p.live
		p.live, p.fresh = p.live[:0], p.fresh[:0]
		for _, i := range stepped {
			l, running := &s.lanes[i], s.out.End[i] == Running
			if running && l.length != e.stepCap {
				p.live = append(p.live, i)
				continue
			}
			e.episodes[p.playing[i]] = episode{l.total, l.length, running}
			e.begin(s, p, i, p.playing[i]+e.lanes)
		}
	}
	return nil
}

// begin gives lane i an episode, if the request has one of that number.
func (e *evaluator) begin(s *shard, p *player, i, number int) {
	if number >= len(e.episodes) {
		return
	}
	index := e.series.first + int64(number)
	s.lanes[i].env.Restart(e.seed, e.series.purpose, 2*index)
	s.lanes[i].actions.Restart(e.seed, e.series.purpose, 2*index+1)
	p.playing[i], p.live, p.fresh = number, append(p.live, i), append(p.fresh, i)
}

// assess plays that many greedy and sampled episodes.
func (e *evaluator) assess(ctx context.Context, p *Policy, purpose string, greedy, sampled int) (Evaluation, error) {
	episodes, err := e.extend(ctx, p, series{purpose: purpose, greedy: true}, nil, greedy)
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Episodes: greedy, Length: meanLength(episodes)}
	result.Return, result.ReturnStd = meanAndStd(episodes, nil)
	for _, played := range episodes {
		if played.capped {
			result.CappedEpisodes++
		}
	}
	if episodes, err = e.extend(ctx, p, series{purpose: purpose}, episodes[:0], sampled); err != nil {
		return Evaluation{}, err
	}
	result.SampledReturn, _ = meanAndStd(episodes, nil)
	return result, nil
}

// meanAndStd describes the returns, less those of the same episodes in base if it is not nil.
func meanAndStd(episodes, base []episode) (mean, std float64) {
	var m learn.Moments
	var first float64 // taken off, so that a large offset does not drown the spread
	for i, played := range episodes {
		x := played.total
		if base != nil {
			x -= base[i].total
		}
		if i == 0 {
			first = x
		}
		m.Add(x - first)
	}
	return first + m.Mean(), math.Sqrt(m.Variance())
}

func meanLength(episodes []episode) float64 {
	var m learn.Moments
	for _, played := range episodes {
		m.Add(float64(played.length))
	}
	return m.Mean()
}
