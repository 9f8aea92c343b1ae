package hba2c

import (
	"io"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

// Save writes the Agent's checkpoint to a file, atomically.
func (a *Agent) Save(path string) error { return atomicfile.Write(path, a.WriteCheckpoint) }

// WriteCheckpoint writes what the Agent has learned, its options and its
// counters, but no decision that is pending or queued. Callers are not held up.
func (a *Agent) WriteCheckpoint(w io.Writer) error {
	s := a.student
	s.Lock()
	f := newCheckpointFile(&s.cfg, a.Policy(), s.learner)
	stats := a.Stats()
	a.move(f, &stats)
	f.JSON("agent.options", &s.opts)
	s.Unlock()
	return f.Write(w)
}

// RestoreAgent starts an Agent from what ReadCheckpoint read: another Agent's
// checkpoint, or that of a trained run, whose best policy it begins with. Close
// it afterwards.
func RestoreAgent(c *Checkpoint, opts AgentOptions) (*Agent, error) {
	f := c.file.Again()
	cfg, fromAgent := getConfig(f), f.Has("agent.random")
	if fromAgent {
		var saved AgentOptions
		f.JSON("agent.options", &saved)
		opts = opts.or(saved)
	} else {
		cfg.Threads = 0 // those were the training machine's
	}
	a, err := newAgent(c.Policy.spec, cfg, opts)
	if err != nil {
		return nil, err
	}
	s, stats := a.student, &a.ledger.stats
	s.learner.Move(f)
	if s.policy.moveValues(f); fromAgent {
		a.move(f, stats)
		stats.Abandoned, stats.Pending = stats.Abandoned+stats.Pending, 0
		stats.Skipped, stats.Queued = stats.Skipped+stats.Queued, 0
		a.frozen.Store(stats.Frozen)
	}
	if f.Err() != nil {
		s.threads.Close()
		return nil, f.Err()
	}
	a.start()
	return a, nil
}

// move writes the Agent's own state to f, or reads it.
func (a *Agent) move(f *tensorfile.File, stats *AgentStats) {
	f.JSON("agent.stats", stats)
	random := int64(a.source.state.Load())
	if tensorfile.Numbers(f, "agent.random", &random); f.Reading() {
		a.source.state.Store(uint64(random))
	}
}
