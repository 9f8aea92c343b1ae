package hba2c

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/hba2c/hba2c/internal/learn"
)

// A Policy maps raw observations to actions. It never changes, and is safe for
// concurrent use. Its methods size the Action that they are given, and allocate
// nothing once it has been used before.
type Policy struct {
	*layout
	normaliser *learn.Normaliser
	actor      *learn.Actor
	deciders   *sync.Pool // shared by all copies, which have one shape
}

// decideRows is how many observations go through the network at a time.
const decideRows = 32

// A decider is the scratch space of one call.
type decider struct {
	*learn.Workspace
	actions learn.Actions
	rows    []int32
	rngs    [1]*rand.Rand
}

func newPolicy(l *layout, normaliser *learn.Normaliser, actor *learn.Actor) *Policy {
	return &Policy{l, normaliser, actor, &sync.Pool{New: func() any {
		return &decider{
			Workspace: learn.NewWorkspace(actor, decideRows),
			actions:   learn.NewActions(actor.Head, decideRows), rows: learn.Count(decideRows),
		}
	}}}
}

// clone returns a copy that further training does not affect.
func (p *Policy) clone() *Policy {
	return &Policy{p.layout, p.normaliser.Clone(), p.actor.Clone(), p.deciders}
}

// set overwrites a private copy with the values of another.
func (p *Policy) set(from *Policy) {
	copy(p.normaliser.Mean, from.normaliser.Mean)
	copy(p.normaliser.Scale, from.normaliser.Scale)
	p.actor.SetParams(from.actor.Params)
}

// Spec describes the task that the policy was trained on. Do not change its slices.
func (p *Policy) Spec() Spec { return p.spec }

// Act sets a to the policy's most likely action. An observation of the wrong
// size, or with a value that is not finite, is an error and leaves a alone.
func (p *Policy) Act(a *Action, obs []float64) error { return p.ActMasked(a, obs, nil) }

// ActMasked is Act among the legal values only. The mask is laid out as a
// Masker's. It may be nil if the policy was trained without masks.
func (p *Policy) ActMasked(a *Action, obs []float64, legal []bool) error {
	if err := p.check(obs, legal); err != nil {
		return err
	}
	d := p.deciders.Get().(*decider)
	p.run(d, 1, obs, legal)
	d.Greedy()
	p.resize(a)
	p.decode(a, &d.Distribution, 0)
	p.deciders.Put(d)
	return nil
}

// Sample is ActMasked with the action drawn as in training.
func (p *Policy) Sample(a *Action, obs []float64, legal []bool, rng *rand.Rand) error {
	if rng == nil {
		return errors.New("the random generator is nil")
	}
	if err := p.check(obs, legal); err != nil {
		return err
	}
	p.deciders.Put(p.sample(a, obs, legal, rng))
	return nil
}

// sample takes checked input. Row 0 of the decider's actions holds what was
// drawn, and the caller gives the decider back.
func (p *Policy) sample(a *Action, obs []float64, legal []bool, rng *rand.Rand) *decider {
	d := p.deciders.Get().(*decider)
	p.run(d, 1, obs, legal)
	d.rngs[0] = rng
	d.Sample(d.rngs[:])
	p.resize(a)
	p.decode(a, &d.Distribution, 0)
	return d
}

// ActBatch is ActMasked for len(actions) observations, laid end to end in obs,
// as their masks are in legal. An error in any leaves all the actions alone.
func (p *Policy) ActBatch(actions []Action, obs []float64, legal []bool) error {
	size, maskSize := len(p.observations), 0
	if len(legal) > 0 {
		maskSize = p.head.Logits()
	}
	if len(obs) != len(actions)*size || len(legal) != len(actions)*maskSize {
		return fmt.Errorf("%d actions need %d entries of observation and %d of mask, not %d and %d",
			len(actions), len(actions)*size, len(actions)*maskSize, len(obs), len(legal))
	}
	for i := range actions {
		if err := p.check(obs[i*size:][:size], legal[i*maskSize:][:maskSize]); err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
	}
	d := p.deciders.Get().(*decider)
	for from := 0; from < len(actions); from += decideRows {
		rows := min(decideRows, len(actions)-from)
		p.run(d, rows, obs[from*size:], legal[from*maskSize:])
		d.Greedy()
		for i := range rows {
			p.resize(&actions[from+i])
			p.decode(&actions[from+i], &d.Distribution, i)
		}
	}
	p.deciders.Put(d)
	return nil
}

var errNeedsMask = errors.New("this policy was trained with action masks, and needs one: use ActMasked")

func (p *Policy) check(obs []float64, legal []bool) error {
	if err := p.checkObservation(p.normaliser, obs); err != nil {
		return err
	}
	switch {
	case len(legal) > 0:
		return p.checkMask(legal)
	case p.spec.Masked:
		return errNeedsMask
	}
	return nil
}

// run takes the first rows of obs through the network.
func (p *Policy) run(d *decider, rows int, obs []float64, legal []bool) {
	for i := range rows {
		p.normaliser.Encode(&d.In, i, obs[i*len(p.observations):])
	}
	if d.actions.Mask = legal; len(legal) == 0 {
		d.actions.Mask = nil
	}
	if rows == 1 {
		d.RunOne(p.actor, &d.actions)
	} else {
		d.Run(p.actor, &d.actions, d.rows[:rows])
	}
}
