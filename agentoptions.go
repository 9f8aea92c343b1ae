package hba2c

import (
	"cmp"
	"fmt"
	"time"
)

// AgentOptions are what an Agent has beyond a Config. A zero field takes its
// default, or in RestoreAgent the value that the Agent was saved with.
type AgentOptions struct {
	// Window bounds memory. A decision is abandoned if that many more are made
	// before its reward, or its Stream's next observation, has come. As many
	// again can wait for the learner. The default is 65,536, or for large
	// observations what fits in 256 MB.
	Window int
	// MaxLag is how many updates can pass between a decision and learning from
	// it, before it is dropped as stale. The default is 256.
	MaxLag int
	// Interval is how long the learner waits for a full frame, before it makes
	// do with as few as 16 decisions. The default is 5 seconds.
	Interval time.Duration
	// Explore is the share of each discrete choice that stays spread over all its
	// values, however sure the Agent is. The default is 0.02.
	Explore *float64
	// MinSigma is the least standard deviation of a continuous action, in half
	// ranges. The default is 0.1.
	MinSigma *float64
}

// or fills the zero fields of o from other.
func (o AgentOptions) or(other AgentOptions) AgentOptions {
	return AgentOptions{
		cmp.Or(o.Window, other.Window), cmp.Or(o.MaxLag, other.MaxLag), cmp.Or(o.Interval, other.Interval),
		cmp.Or(o.Explore, other.Explore), cmp.Or(o.MinSigma, other.MinSigma),
	}
}

// resolve fills in the defaults. A failure is a *SettingError.
func (o AgentOptions) resolve(spec Spec, memoryLimitGB float64) (AgentOptions, error) {
	// A decision may be pending or queued, so each place in the window stands for two.
	bytes := 2 * (256 + 16*spec.ObservationSize() + 4*countEntries(spec.Action) + spec.MaskSize())
	o = o.or(AgentOptions{min(1<<16, 256<<20/bytes), 256, 5 * time.Second, new(0.02), new(0.1)})
	o.Explore, o.MinSigma = new(*o.Explore), new(*o.MinSigma) // the caller keeps its own
	for _, option := range []struct {
		name     string
		value    float64
		interval string
	}{
		{"Window", float64(o.Window), "[1,1e9]"}, {"MaxLag", float64(o.MaxLag), "[1,inf)"},
		{"Interval", o.Interval.Seconds(), "[0.001,inf)"}, {"Explore", *o.Explore, "[0,1)"}, {"MinSigma", *o.MinSigma, "[0,2.7]"},
	} {
		if !inInterval(option.value, option.interval) {
			return o, &SettingError{option.name, fmt.Sprintf("%g is outside %s", option.value, option.interval)}
		}
	}
	if gb := float64(o.Window) * float64(bytes) / (1 << 30); gb > memoryLimitGB {
		return o, &SettingError{"Window", fmt.Sprintf("it could need %.3g GB of memory, and memory_limit_gb is %g", gb, memoryLimitGB)}
	}
	return o, nil
}

// AgentStats are an Agent's counters. Each decision is in exactly one of the
// seven that follow Decisions.
type AgentStats struct {
	Decisions int64
	Pending   int64 // waiting for a reward, or for their Stream's next observation
	Queued    int64 // complete, and waiting for the learner
	Learned   int64
	Abandoned int64 // still pending at the end of the Window, or when the Agent was saved
	Stale     int64 // complete, but more than MaxLag updates old
	Skipped   int64 // complete, but pushed out because the learner was behind, or lost in a rollback or a restart
	Greedy    int64 // complete, but made while frozen

	Reports   int64   // that were accepted
	RewardSum float64 // of those reports
	Updates   int64   // policies published
	Rollbacks int64   // updates that diverged, and were undone
	Frozen    bool
}
