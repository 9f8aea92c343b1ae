// Package envs holds the built-in tasks: Gymnasium's five classic control
// problems, with the same dynamics, spaces, time limits and thresholds.
//
// Each can save its state, so a run on it resumes exactly.
package envs

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// All returns the constructor of every built-in task. Each one's Spec has its name.
func All() []func() hba2c.Env {
	return []func() hba2c.Env{CartPole, Acrobot, Pendulum, MountainCar, MountainCarContinuous}
}

// A state is Gymnasium's internal state of a task, in its order, then zeros.
type state [4]float64

// dynamics is what tells one task from another.
type dynamics interface {
	spec() hba2c.Spec
	// start gives the bounds of the uniform first state.
	start() (low, high state)
	// step moves s, and fills obs from where it ends.
	step(s *state, a hba2c.Action, obs []float64) (reward float64, terminated bool)
	observe(s *state, obs []float64)
	draw(s *state) canvas
}

// A task is an Env made from dynamics.
type task struct {
	dynamics
	limit int64
	episode
	_ [56]byte // tasks on different threads must not share a cache line
}

// An episode is all of a task that changes.
type episode struct {
	State state
	Steps int64
}

func newTask(d dynamics) hba2c.Env { return &task{dynamics: d, limit: int64(d.spec().TimeLimit)} }

func (t *task) Spec() hba2c.Spec { return t.spec() }

func (t *task) Reset(rng *rand.Rand, obs []float64) error {
	low, high := t.start()
	t.Steps = 0
	for i := range t.State {
		t.State[i] = low[i] + (high[i]-low[i])*rng.Float64()
	}
	t.observe(&t.State, obs)
	return nil
}

func (t *task) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	reward, terminated := t.step(&t.State, a, obs)
	switch t.Steps++; {
	case terminated:
		return reward, hba2c.Terminated, nil
	case t.Steps >= t.limit:
		return reward, hba2c.Truncated, nil
	}
	return reward, hba2c.Running, nil
}

func (t *task) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, t.episode)
}

func (t *task) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.LittleEndian, &t.episode)
	return err
}

func clamp(x, low, high float64) float64 {
	switch {
	case x < low:
		return low
	case x > high:
		return high
	}
	return x
}
