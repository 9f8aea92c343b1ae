package hba2c

import (
	"fmt"

	"github.com/hba2c/hba2c/internal/tensorfile"
)

// This file saves and restores a rollout's lanes. They are stored in their own
// order, so a run can resume with another number of threads.

// lane finds lane number n.
func (r *rollout) lane(n int) (s *shard, i int) { return r.shards[n%len(r.shards)], n / len(r.shards) }

// savable returns lane n's environment, if it can save its state.
func (r *rollout) savable(n int) (tensorfile.Marshaler, bool) {
	s, i := r.lane(n)
	if b, ok := s.batch.(*envBatch); ok {
		env, ok := b.envs[i].(tensorfile.Marshaler)
		return env, ok
	}
	return nil, false
}

// move writes the rollout to f, or reads all of it but the environments.
func (r *rollout) move(f *tensorfile.File) {
	r.returns.Move(f, "rollout.returns")
	r.lengths.Move(f, "rollout.lengths")
	tensorfile.Numbers(f, "rollout.rewards", &r.rewardMin, &r.rewardMax)
	r.moveStreams(f)
	if _, ok := r.savable(0); ok && r.started && !f.Reading() {
		f.Fail(r.moveEpisodes(f))
	}
}

func (r *rollout) moveStreams(f *tensorfile.File) {
	var streams []tensorfile.Marshaler
	for n := range r.logs {
		s, i := r.lane(n)
		streams = append(streams, &s.lanes[i].env.PCG, &s.lanes[i].actions.PCG)
	}
	f.Fail(f.Binaries("lanes.streams", streams...))
}

// moveEpisodes moves the episodes in progress, and returns an environment's failure.
func (r *rollout) moveEpisodes(f *tensorfile.File) (err error) {
	defer catchPanic(&err)
	var envs []tensorfile.Marshaler
	var lengths []*int64
	var numbers []*float64
	var masks []*bool
	for n := range r.logs {
		s, i := r.lane(n)
		env, _ := r.savable(n)
		envs, lengths, numbers = append(envs, env), append(lengths, &s.lanes[i].length), append(numbers, &s.lanes[i].total)
		numbers, masks = appendAddresses(numbers, s.obs(i)), appendAddresses(masks, s.legal(i))
	}
	tensorfile.Numbers(f, "lanes.lengths", lengths...)
	tensorfile.Numbers(f, "lanes.observations", numbers...)
	tensorfile.Numbers(f, "lanes.masks", masks...)
	return f.Binaries("lanes.environments", envs...)
}

func appendAddresses[T any](list []*T, values []T) []*T {
	for i := range values {
		list = append(list, &values[i])
	}
	return list
}

// restoreLanes puts the environments back in mid-episode if it can, and
// otherwise reports that episodes were lost.
func (r *rollout) restoreLanes(f *tensorfile.File) (newEpisodes bool, err error) {
	if _, ok := r.savable(0); !ok || !f.Has("lanes.lengths") {
		return finite(r.rewardMin), nil // nothing is lost before the first frame
	}
	// Reset hands each environment its generator, and draws from it.
	for _, s := range r.shards {
		if err := s.reset(r.policy, s.all); err != nil {
			return false, err
		}
	}
	r.moveStreams(f)
	if err := r.moveEpisodes(f); err != nil {
		return false, fmt.Errorf("restoring the environment's state: %w", err)
	}
	for n := range r.logs {
		s, i := r.lane(n)
		f.Fail(r.policy.check(s.obs(i), s.legal(i)))
	}
	r.started = true
	return false, f.Err()
}
