// Package pool shares jobs of a few microseconds among threads. Waking a
// goroutine takes longer than such a job, so workers spin between jobs, and
// sleep only when none has come for a while.
package pool

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a thread spins before it sleeps.
const patience = 300 * time.Microsecond

// A Job does one task. No two tasks with the same share run at once, so the
// share can index scratch space. Results must not depend on it.
type Job func(task, share int)

// A Pool runs one Job at a time.
type Pool struct {
	workers       []*worker // for shares 1 and up; the caller does share 0
	job           Job
	tasks, shares int
}

const (
	idle int32 = iota
	posted
	taken
	closed
)

type worker struct {
	state          atomic.Int32
	itself, caller sleeper
	_              [96]byte // a cache line of its own
}

// New starts a Pool of that many threads, the caller's included.
func New(threads int) *Pool {
	p := new(Pool)
	for share := 1; share < threads; share++ {
		w := new(worker)
		w.itself.bell, w.caller.bell = make(chan struct{}, 1), make(chan struct{}, 1)
		p.workers = append(p.workers, w)
		go p.serve(w, share)
	}
	return p
}

// Threads is the number of shares that a Job can see.
func (p *Pool) Threads() int { return len(p.workers) + 1 }

// Run does tasks 0 … tasks-1, and returns when all are done.
func (p *Pool) Run(tasks int, job Job) {
	shares := min(tasks, p.Threads())
	if shares <= 1 {
		for task := range tasks {
			job(task, 0)
		}
		return
	}
	p.job, p.tasks, p.shares = job, tasks, shares
	helpers := p.workers[:shares-1]
	for _, w := range helpers {
		w.state.Store(posted)
		w.itself.wake()
	}
	p.do(0)
	// Take back what no worker has started, so that a busy machine costs little.
	for i, w := range helpers {
		if w.state.CompareAndSwap(posted, idle) {
			p.do(i + 1)
		}
	}
	for _, w := range helpers {
		w.caller.waitWhile(&w.state, taken)
	}
}

// Close ends the workers. The Pool then runs every task on its caller's thread.
func (p *Pool) Close() {
	for _, w := range p.workers {
		w.state.Store(closed)
		w.itself.wake()
	}
	p.workers = nil
}

func (p *Pool) do(share int) {
	job, end := p.job, (share+1)*p.tasks/p.shares
	for task := share * p.tasks / p.shares; task < end; task++ {
		job(task, share)
	}
}

func (p *Pool) serve(w *worker, share int) {
	for w.state.Load() != closed {
		if w.state.CompareAndSwap(posted, taken) {
			p.do(share)
			w.state.Store(idle)
			w.caller.wake()
		}
		w.itself.waitWhile(&w.state, idle)
	}
}

// A sleeper is a goroutine that waits for a state to change.
type sleeper struct {
	asleep atomic.Bool
	bell   chan struct{}
}

func (s *sleeper) waitWhile(state *atomic.Int32, value int32) {
	var since time.Time
	for spins := 1; state.Load() == value; spins++ {
		switch {
		case spins%(1<<15) != 0:
		case since.IsZero():
			since = time.Now()
		case time.Since(since) < patience:
			runtime.Gosched() // there may be more threads than cores
		default:
			s.asleep.Store(true)
			if state.Load() == value || !s.asleep.CompareAndSwap(true, false) {
				<-s.bell
			}
		}
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() && s.asleep.CompareAndSwap(true, false) {
		s.bell <- struct{}{}
	}
}
