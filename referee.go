package hba2c

import (
	"context"
	"math"
)

// How much a check plays. Episodes come in waves, so that it can stop early.
const (
	wave             = 8
	mostEpisodes     = 256
	selectionSteps   = 8192 // at most; an early check gets a sixteenth of the steps so far
	leastCheckPeriod = 2048
	// hopelessErrors is how many standard errors short a policy must be to be dropped.
	hopelessErrors = 3
)

// A referee checks the policy now and then. It keeps the best so far, and says
// when the target is reached. All that it does depends on steps, not on time.
type referee struct {
	*evaluator
	cfg *Config

	// Every policy plays the same selection episodes, so that comparing two is
	// mostly free of the luck of the draw.
	best                   *Policy
	bestEpisodes, episodes []episode

	checkedAt, nextCheck int64
	targetEpisodes       int64 // used up so far
	reached              bool  // best has passed the check of the target
	pastTarget           bool  // the run was extended after that, and the target no longer stops it
}

// due reports whether the policy at this step should be checked.
func (r *referee) due(steps int64) bool {
	return steps > r.checkedAt && (steps >= r.nextCheck || steps >= r.cfg.Steps)
}

// check evaluates p, and returns the episodes that it was ranked by. If it
// fails or is cancelled it changes nothing, so a resumed run does it again.
func (r *referee) check(ctx context.Context, p *Policy, steps int64) ([]episode, error) {
	r.played = 0
	budget := min(steps/16, selectionSteps)
	if steps >= r.cfg.Steps { // the last word deserves more care
		budget = min(steps/16, 4*selectionSteps)
	}
	incumbent, better, err := r.race(ctx, p, budget)
	if err != nil {
		return nil, err
	}
	hunting := r.cfg.Target != nil && !r.pastTarget
	if hunting {
		if r.reached, err = r.meetsTarget(ctx, p); err != nil {
			return nil, err
		}
	}
	if r.bestEpisodes = incumbent; better || r.reached {
		r.best.set(p)
		r.bestEpisodes = append(r.bestEpisodes[:0], r.episodes...)
	}
	r.checkedAt = steps
	r.schedule(steps, hunting)
	return r.episodes, nil
}

// schedule keeps checks to a fifth of the training steps. Those that can end the run come sooner.
func (r *referee) schedule(steps int64, hunting bool) {
	switch every := r.cfg.EvalEvery; {
	case every > 0:
		r.nextCheck = (steps/every + 1) * every
	case hunting:
		r.nextCheck = steps + max(leastCheckPeriod, min(2*r.played, steps/2), steps/100)
	default:
		r.nextCheck = steps + max(leastCheckPeriod, 5*r.played, steps/100)
	}
}

// race plays p against the best so far, whose episodes it may add to. A tie
// goes to the later policy.
func (r *referee) race(ctx context.Context, p *Policy, budget int64) (incumbent []episode, better bool, err error) {
	selection := series{purpose: "select", greedy: true}
	incumbent, r.episodes = r.bestEpisodes, r.episodes[:0]
	for {
		if r.episodes, err = r.extend(ctx, p, selection, r.episodes, wave); err != nil || len(incumbent) == 0 {
			return incumbent, true, err
		}
		n := len(r.episodes)
		if len(incumbent) < n {
			if incumbent, err = r.extend(ctx, r.best, selection, incumbent, wave); err != nil {
				return nil, false, err
			}
		}
		lead, std := meanAndStd(r.episodes, incumbent)
		if r.played >= budget || n >= mostEpisodes || lead+hopelessErrors*std/math.Sqrt(float64(n-1)) < 0 {
			return incumbent, lead >= 0, nil
		}
	}
}

// meetsTarget plays fresh episodes until their mean is known to reach the target, or is hopeless.
func (r *referee) meetsTarget(ctx context.Context, p *Policy) (bool, error) {
	// The selection episodes stay at the front of the shared buffer.
	fresh, all := r.episodes[len(r.episodes):], r.cfg.EvalEpisodes
	for {
		var err error
		count := min(max(wave, len(fresh)), all-len(fresh))
		if fresh, err = r.extend(ctx, p, series{"target", r.targetEpisodes, true}, fresh, count); err != nil {
			return false, err
		}
		mean, std := meanAndStd(fresh, nil)
		n := float64(len(fresh))
		// How far the mean of all the episodes may still be from this one.
		doubt := hopelessErrors * std * math.Sqrt((1-n/float64(all))/max(n-1, 1))
		if len(fresh) == all || mean+doubt < *r.cfg.Target {
			r.targetEpisodes += int64(len(fresh))
			return mean >= *r.cfg.Target, nil
		}
	}
}
