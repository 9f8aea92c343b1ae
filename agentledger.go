package hba2c

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hba2c/hba2c/internal/learn"
)

// A record is one decision, from when it is made until it is learned from or dropped.
type record struct {
	id, previous, episode Decision // an episode goes by its first decision
	obs, next             []float64
	actions               learn.Actions // of one row
	update                int64         // how many came before it
	reward                float64
	end                   End

	greedy, reported, followed bool
}

// A ledger pairs each decision with its reward and with what followed it, and
// queues the complete ones for the learner. Records are made as they are needed
// and then reused, so memory stops growing. Its lock is never held for long.
type ledger struct {
	layout *layout
	maxLag int64
	full   chan struct{} // tells the learner that a frame is queued
	closed atomic.Bool

	mu      sync.Mutex
	last    Decision
	pending []*record // decision d is at d % len, if it is pending
	queue   []*record // in the order of completion
	free    []*record
	frame   int // how many records the learner wants
	stats   AgentStats
}

func newLedger(l *layout, opts AgentOptions) *ledger {
	return &ledger{
		layout: l, maxLag: int64(opts.MaxLag), full: make(chan struct{}, 1), pending: make([]*record, opts.Window),
		last: rand.N[Decision](1 << 52), // so that a report meant for another Agent, or from before a restart, finds nothing
	}
}

func (l *ledger) place(d Decision) **record { return &l.pending[d%Decision(len(l.pending))] }

// find returns a pending decision, or nil.
func (l *ledger) find(d Decision) *record {
	if r := *l.place(d); r != nil && r.id == d {
		return r
	}
	return nil
}

// open records a decision. Without a Stream it is an episode of one step, and
// without actions it was greedy.
func (l *ledger) open(s *Stream, obs []float64, actions *learn.Actions) Decision {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	r := l.blank()
	r.id, r.episode, r.update, r.greedy = l.last, l.last, l.stats.Updates, actions == nil
	if copy(r.obs, obs); !r.greedy {
		r.actions.CopyRow(0, actions, 0)
	}
	if s == nil {
		r.end, r.followed = Terminated, true
	} else {
		if s.last != 0 {
			r.previous, r.episode = s.last, s.first
			l.follow(s.last, Running, obs)
		}
		s.first, s.last = r.episode, r.id
	}
	place := l.place(r.id)
	if *place != nil {
		l.drop(&l.stats.Pending, &l.stats.Abandoned, *place)
	}
	*place = r
	l.stats.Decisions++
	l.stats.Pending++
	return r.id
}

func (l *ledger) blank() *record {
	if len(l.free) == 0 {
		size := len(l.layout.observations)
		both := make([]float64, 2*size)
		return &record{obs: both[:size], next: both[size:], actions: learn.NewActions(&l.layout.head, 1)}
	}
	r := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	r.previous, r.reported, r.followed = 0, false, false
	return r
}

// drop frees records, and moves them from one counter to another.
func (l *ledger) drop(from, to *int64, records ...*record) {
	*from -= int64(len(records))
	*to += int64(len(records))
	l.free = append(l.free, records...)
}

func (l *ledger) end(s *Stream, end End, obs []float64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed.Load():
		return ErrClosed
	case s.last == 0:
		return errors.New("the stream has no episode to end: it has not acted since it began or last ended")
	}
	l.follow(s.last, end, obs)
	s.last = 0
	return nil
}

// follow records what a decision led to, unless it has been abandoned.
func (l *ledger) follow(d Decision, end End, obs []float64) {
	if r := l.find(d); r != nil {
		copy(r.next, obs)
		r.end, r.followed = end, true
		l.settle(r)
	}
}

// report also says whether the learner is behind.
func (l *ledger) report(d Decision, reward float64) (behind bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.find(d)
	switch {
	case l.closed.Load():
		return false, ErrClosed
	case r != nil && !r.reported:
		r.reward, r.reported = reward, true
		l.stats.Reports++
		l.stats.RewardSum += reward
		l.settle(r)
		return l.behind() && !r.greedy, nil
	case l.last-d < Decision(min(int64(len(l.pending)), l.stats.Decisions)):
		return false, fmt.Errorf("%w: it was reported before", ErrNotPending)
	}
	return false, fmt.Errorf("%w: it is not among this agent's last %d", ErrNotPending, len(l.pending))
}

// settle queues a record if it is complete.
func (l *ledger) settle(r *record) {
	if !r.reported || !r.followed {
		return
	}
	if *l.place(r.id) = nil; r.greedy {
		l.drop(&l.stats.Pending, &l.stats.Greedy, r)
		return
	}
	if len(l.queue) >= max(len(l.pending), 2*l.frame) {
		oldest := len(l.queue) / 4 // many at once, since the rest must move up
		l.drop(&l.stats.Queued, &l.stats.Skipped, l.queue[:oldest]...)
		l.queue = slices.Delete(l.queue, 0, oldest)
	}
	l.queue = append(l.queue, r)
	l.stats.Pending--
	if l.stats.Queued++; len(l.queue) >= l.frame {
		select {
		case l.full <- struct{}{}:
		default:
		}
	}
}

func (l *ledger) behind() bool { return len(l.queue) >= 2*l.frame }

// frames is how many full ones are queued.
func (l *ledger) frames() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue) / l.frame
}

// take appends a frame of records to dst, or as many as there are if that is at
// least least, or none. They count as queued until they are given to finish.
//
// A learner that is behind gets the newest, since it learns best from its own
// latest policy. The others stay, in case this was only a burst.
func (l *ledger) take(dst []*record, least int) []*record {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queue) > 0 && len(dst)+len(l.queue) >= min(least, l.frame) && len(dst) < l.frame {
		from, count := 0, min(l.frame-len(dst), len(l.queue))
		if l.behind() {
			from = len(l.queue) - count
		}
		for _, r := range l.queue[from:][:count] {
			if l.stats.Updates-r.update > l.maxLag {
				l.drop(&l.stats.Queued, &l.stats.Stale, r)
			} else {
				dst = append(dst, r)
			}
		}
		l.queue = slices.Delete(l.queue, from, from+count)
	}
	if len(dst) < min(least, l.frame) {
		l.queue = slices.Insert(l.queue, 0, dst...)
		return dst[:0]
	}
	return dst
}

// finish takes back the records of an update, and the size of the next frame.
func (l *ledger) finish(records []*record, learned bool, frame int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.frame = frame; learned {
		l.stats.Updates++
		l.drop(&l.stats.Queued, &l.stats.Learned, records...)
	} else {
		l.stats.Rollbacks++
		l.drop(&l.stats.Queued, &l.stats.Skipped, records...)
	}
}

func (l *ledger) snapshot() AgentStats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stats
}
