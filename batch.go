package hba2c

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
)

// A maker makes environments. It catches their panics, and refuses one that it
// has seen before, since lanes that shared it would corrupt each other.
type maker struct {
	newEnv func() Env
	first  Env // made to read the Spec from
	unused bool
	spec   Spec
}

func newMaker[E Env](newEnv func() E) (*maker, error) {
	if newEnv == nil {
		return nil, errors.New("the function that makes the environment is nil")
	}
	m := &maker{newEnv: func() Env { return newEnv() }}
	first, err := m.next()
	if err != nil {
		return nil, err
	}
	m.first, m.unused = first, true
	if m.spec, err = SpecOf(first); err != nil {
		return nil, errors.Join(err, m.close())
	}
	return m, nil
}

func (m *maker) next() (env Env, err error) {
	defer catchPanic(&err)
	if m.unused {
		m.unused = false
		return m.first, nil
	}
	switch env = m.newEnv(); {
	case env == nil:
		return nil, errors.New("the function that makes the environment returned nil")
	case isPointerToData(env) && env == m.first:
		return nil, errors.New("the function that makes the environment returned the same one twice: each call must make a new one")
	}
	return env, nil
}

func isPointerToData(env Env) bool {
	t := reflect.TypeOf(env)
	return t.Kind() == reflect.Pointer && t.Elem().Size() > 0
}

func (m *maker) newBatch(lanes int) (batch Batch, err error) {
	defer catchPanic(&err)
	if batcher, ok := m.first.(Batcher); ok {
		batch, err := batcher.NewBatch(lanes)
		return guardedBatch{batch}, err
	}
	b := &envBatch{size: m.spec.ObservationSize(), maskSize: m.spec.MaskSize()}
	for range lanes {
		env, err := m.next()
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		b.envs = append(b.envs, env)
	}
	return b, nil
}

// close closes the first environment, unless a batch has taken it.
func (m *maker) close() error {
	if !m.unused {
		return nil
	}
	m.unused = false
	return closeEnv(m.first)
}

func closeEnv(env Env) (err error) {
	defer catchPanic(&err)
	if closer, ok := env.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// A guardedBatch catches the panics of an Env's own Batch.
type guardedBatch struct{ batch Batch }

func (b guardedBatch) Reset(lanes []int, rngs []*rand.Rand, out *Outcomes) (err error) {
	defer catchPanic(&err)
	return b.batch.Reset(lanes, rngs, out)
}

func (b guardedBatch) Step(lanes []int, actions []Action, out *Outcomes) (err error) {
	defer catchPanic(&err)
	return b.batch.Step(lanes, actions, out)
}

func (b guardedBatch) Close() (err error) {
	defer catchPanic(&err)
	return b.batch.Close()
}

// An envBatch is the Batch of an Env that has none of its own.
type envBatch struct {
	envs           []Env
	size, maskSize int
	lane           int // the one in hand
}

func (b *envBatch) Reset(lanes []int, rngs []*rand.Rand, out *Outcomes) (err error) {
	defer b.blame(&err)
	defer catchPanic(&err)
	for _, b.lane = range lanes {
		if err := b.envs[b.lane].Reset(rngs[b.lane], b.obs(out)); err != nil {
			return err
		}
		b.fillMask(out)
	}
	return nil
}

func (b *envBatch) Step(lanes []int, actions []Action, out *Outcomes) (err error) {
	defer b.blame(&err)
	defer catchPanic(&err)
	for _, lane := range lanes {
		b.lane = lane
		if out.Reward[lane], out.End[lane], err = b.envs[lane].Step(actions[lane], b.obs(out)); err != nil {
			return err
		}
		if out.End[lane] == Running {
			b.fillMask(out)
		}
	}
	return nil
}

// obs has no spare capacity, so an Env that appends cannot reach its neighbour.
func (b *envBatch) obs(out *Outcomes) []float64 { return out.Obs[b.lane*b.size:][:b.size:b.size] }

func (b *envBatch) fillMask(out *Outcomes) {
	if b.maskSize == 0 {
		return
	}
	legal := out.Mask[b.lane*b.maskSize:][:b.maskSize:b.maskSize]
	for i := range legal {
		legal[i] = true
	}
	b.envs[b.lane].(Masker).ActionMask(legal)
}

func (b *envBatch) blame(err *error) {
	if *err != nil {
		*err = &LaneError{b.lane, *err}
	}
}

func (b *envBatch) Close() error {
	var failures []error
	for i, env := range b.envs {
		if err := closeEnv(env); err != nil {
			failures = append(failures, fmt.Errorf("closing environment %d: %w", i, err))
		}
	}
	return errors.Join(failures...)
}
