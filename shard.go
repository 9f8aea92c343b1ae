package hba2c

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/stream"
)

// A shard is the lanes that one thread plays, in training or in evaluation. It
// checks all that the environments return. Each lane has random streams of its
// own, so how lanes are shared out never changes what happens in them.
type shard struct {
	batch Batch
	out   *Outcomes
	lanes []lane
	all   []int // 0 … len(lanes)-1
	err   error // of the last job

	actions []Action
	envRNGs []*rand.Rand
	work    *learn.Workspace
	// Scratch space for lists of lanes.
	rows       []int32
	actionRNGs []*rand.Rand
	ended      []int
}

type lane struct {
	number       int // among those of all shards
	env, actions *stream.Stream
	// The episode so far.
	length int64
	total  float64
}

// newShards deals lanes out to at most that many shards: lane i goes to shard i % count.
func newShards(m *maker, p *Policy, lanes, threads int, seed int64) ([]*shard, error) {
	shards := make([]*shard, 0, min(lanes, threads))
	for first := range cap(shards) {
		s := &shard{work: learn.NewWorkspace(p.actor, decideRows), actionRNGs: make([]*rand.Rand, decideRows)}
		for i := first; i < lanes; i += cap(shards) {
			l := lane{number: i, env: stream.New(seed, "environment", int64(i)), actions: stream.New(seed, "actions", int64(i))}
			s.all, s.lanes, s.envRNGs = append(s.all, len(s.lanes)), append(s.lanes, l), append(s.envRNGs, l.env.Rand)
			s.actions = append(s.actions, m.spec.NewAction())
		}
		s.out, s.rows, s.ended = NewOutcomes(m.spec, len(s.lanes)), make([]int32, len(s.lanes)), make([]int, 0, len(s.lanes))
		var err error
		if s.batch, err = m.newBatch(len(s.lanes)); err != nil {
			return nil, errors.Join(err, closeShards(shards))
		}
		shards = append(shards, s)
	}
	return shards, nil
}

func closeShards(shards []*shard) (err error) {
	for _, s := range shards {
		err = errors.Join(err, s.batch.Close())
	}
	return err
}

// firstError is what the shards' last job failed with, if it did.
func firstError(shards []*shard) error {
	for _, s := range shards {
		if s.err != nil {
			return s.err
		}
	}
	return nil
}

func (s *shard) obs(i int) []float64 { return rowOf(s.out.Obs, i, len(s.lanes)) }
func (s *shard) legal(i int) []bool  { return rowOf(s.out.Mask, i, len(s.lanes)) }

func rowOf[T any](all []T, i, rows int) []T {
	size := int(uint32(len(all)) / uint32(rows))
	return all[i*size : (i+1)*size]
}

// reset starts new episodes in the listed lanes.
func (s *shard) reset(p *Policy, lanes []int) error {
	if len(lanes) == 0 {
		return nil
	}
	for _, i := range lanes {
		s.lanes[i].length, s.lanes[i].total, s.out.End[i] = 0, 0, Running
	}
	if err := s.batch.Reset(lanes, s.envRNGs, s.out); err != nil {
		return s.locate(p, err)
	}
	for _, i := range lanes {
		if err := p.check(s.obs(i), s.legal(i)); err != nil {
			return s.locate(p, &LaneError{i, err})
		}
	}
	return nil
}

// step plays one step in the listed lanes, and lists in s.ended those whose
// episode it ended. What lanes[k] decided goes in row s.rows[k] of record.
func (s *shard) step(p *Policy, lanes []int, record *learn.Actions, greedy bool) error {
	for from := 0; from < len(lanes); from += decideRows {
		to := min(from+decideRows, len(lanes))
		s.decide(p, lanes[from:to], record, s.rows[from:to], greedy)
	}
	if err := s.batch.Step(lanes, s.actions, s.out); err != nil {
		return s.locate(p, err)
	}
	s.ended = s.ended[:0]
	for _, i := range lanes {
		if err := s.checkStep(p, i); err != nil {
			return s.locate(p, &LaneError{i, err})
		}
		if s.lanes[i].total += s.out.Reward[i]; s.out.End[i] != Running {
			s.ended = append(s.ended, i)
		}
	}
	return nil
}

func (s *shard) decide(p *Policy, lanes []int, record *learn.Actions, rows []int32, greedy bool) {
	for k, i := range lanes {
		p.normaliser.Encode(&s.work.In, k, s.obs(i))
		if record.Mask != nil {
			legal := s.legal(i)
			copy(record.Mask[int(rows[k])*len(legal):], legal)
		}
		s.actionRNGs[k] = s.lanes[i].actions.Rand
		s.lanes[i].length++
	}
	if s.work.Run(p.actor, record, rows); greedy {
		s.work.Greedy()
	} else {
		s.work.Sample(s.actionRNGs)
	}
	for k, i := range lanes {
		p.decode(&s.actions[i], &s.work.Distribution, k)
	}
}

// rewardLimit keeps returns and their squares finite. It stops the largest
// float64, which some tasks write for infinity.
const rewardLimit = 1e100

// checkStep also applies the time limit.
func (s *shard) checkStep(p *Policy, i int) error {
	end := &s.out.End[i]
	// An episode can be past the limit, if that was lowered before a resume.
	if limit := int64(p.spec.TimeLimit); *end == Running && limit > 0 && s.lanes[i].length >= limit {
		*end = Truncated
	}
	switch {
	case !finite(s.out.Reward[i]):
		return fmt.Errorf("the reward is %g", s.out.Reward[i])
	case math.Abs(s.out.Reward[i]) > rewardLimit:
		return fmt.Errorf("the reward is %g, beyond the limit of ±%g", s.out.Reward[i], rewardLimit)
	case *end > Truncated:
		return fmt.Errorf("the step's end is %v, not Running, Terminated or Truncated", *end)
	case *end == Running:
		return p.check(s.obs(i), s.legal(i))
	}
	return p.checkObservation(p.normaliser, s.obs(i)) // a last state needs no legal action
}

// locate adds to an environment's failure the task, the lane and the step.
func (s *shard) locate(p *Policy, err error) error {
	name := cmp.Or(p.spec.Name, "the environment")
	failure, ok := errors.AsType[*LaneError](err)
	if !ok || failure.Lane < 0 || failure.Lane >= len(s.lanes) {
		return fmt.Errorf("%s: %w", name, err)
	}
	l := s.lanes[failure.Lane]
	if l.length == 0 {
		return fmt.Errorf("%s, lane %d, on reset (step 0): %w", name, l.number, err)
	}
	return fmt.Errorf("%s, lane %d, step %d of its episode: %w", name, l.number, l.length, err)
}
