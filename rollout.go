package hba2c

import (
	"math"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/pool"
)

// A rollout fills frames by playing the policy in every lane. The policy does
// not change within a frame, so shards run a whole frame without meeting.
type rollout struct {
	policy  *Policy // the learner's own, which training changes
	shards  []*shard
	threads *pool.Pool
	job     pool.Job
	started bool // whether the lanes are in mid-episode

	frame   *learn.Frame
	horizon int
	logs    []laneLog

	// Episodes that ended since the last row of metrics, and the run's extreme rewards.
	returns, lengths     learn.Moments
	rewardMin, rewardMax float64
}

// A laneLog holds what a lane's frame adds to things that all lanes share. They
// are added afterwards in the order of the lanes, whichever thread ran first.
type laneLog struct {
	cuts             []int     // the rows at which a trajectory was cut
	observations     []float64 // and what followed each
	returns, lengths learn.Moments
	_                [32]byte // neighbours are on different threads
}

func newRollout(p *Policy, shards []*shard, lanes int, frame *learn.Frame, threads *pool.Pool) *rollout {
	r := &rollout{
		policy: p, shards: shards, threads: threads, frame: frame, logs: make([]laneLog, lanes),
		rewardMin: math.Inf(1), rewardMax: math.Inf(-1),
	}
	for i := range r.logs { // room for the usual few cuts; a lane that needs more grows once
		const cuts = 4
		r.logs[i].cuts, r.logs[i].observations = make([]int, 0, cuts), make([]float64, 0, cuts*len(p.observations))
	}
	r.job = func(task, _ int) { shards[task].err = r.play(shards[task]) }
	return r
}

// collect plays that many steps in each lane. Lane i's steps are rows i·horizon and on.
func (r *rollout) collect(horizon int) (*learn.Frame, error) {
	f := r.frame
	r.horizon, f.Steps, f.Rows = horizon, horizon*len(r.logs), horizon*len(r.logs)
	r.threads.Run(len(r.shards), r.job)
	err := firstError(r.shards)
	if r.started = err == nil; err != nil {
		return nil, err
	}
	for i := range r.logs {
		log := &r.logs[i]
		for k, row := range log.cuts {
			f.Bootstrap(row, rowOf(log.observations, k, len(log.cuts)))
		}
		r.returns.Merge(log.returns)
		r.lengths.Merge(log.lengths)
	}
	for _, reward := range f.Reward[:f.Steps] {
		if reward < r.rewardMin || reward > r.rewardMax {
			r.rewardMin, r.rewardMax = min(r.rewardMin, reward), max(r.rewardMax, reward)
		}
	}
	return f, nil
}

func (r *rollout) play(s *shard) error {
	if !r.started {
		if err := s.reset(r.policy, s.all); err != nil {
			return err
		}
	}
	for i := range s.lanes {
		log := &r.logs[s.lanes[i].number]
		*log = laneLog{cuts: log.cuts[:0], observations: log.observations[:0]}
	}
	for t := range r.horizon {
		for i := range s.lanes {
			row := s.lanes[i].number*r.horizon + t
			s.rows[i] = int32(row)
			copy(r.frame.ObsRow(row), s.obs(i))
		}
		if err := s.step(r.policy, s.all, &r.frame.Actions, false); err != nil {
			return err
		}
		for i := range s.lanes {
			r.note(s, i, t == r.horizon-1)
		}
		if err := s.reset(r.policy, s.ended); err != nil {
			return err
		}
	}
	return nil
}

// note records what lane i's step led to, before a reset overwrites it.
func (r *rollout) note(s *shard, i int, lastOfFrame bool) {
	f, row, l, end := r.frame, s.rows[i], &s.lanes[i], s.out.End[i]
	f.Reward[row], f.Next[row] = s.out.Reward[i], row+1
	log := &r.logs[l.number]
	switch {
	case end == Terminated:
		f.Next[row] = learn.Terminal
	case end == Truncated || lastOfFrame:
		log.cuts, log.observations = append(log.cuts, int(row)), append(log.observations, s.obs(i)...)
	}
	if end != Running {
		log.returns.Add(l.total)
		log.lengths.Add(float64(l.length))
	}
}
