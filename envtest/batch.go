package envtest

import (
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// copies is the most subjects that a check makes.
const copies = 4

// A lanes is the Batch of a Batcher. Training plays nothing else of such an
// environment, so its lanes are the copies that are checked.
type lanes struct {
	batch   hba2c.Batch
	spec    hba2c.Spec
	out     *hba2c.Outcomes
	rngs    [copies]*rand.Rand
	actions [copies]hba2c.Action
}

// A lane is one of them, as an Env.
type lane struct {
	*lanes
	index int
}

func (l lane) Spec() hba2c.Spec { return l.spec }

func (l lane) Reset(rng *rand.Rand, obs []float64) error {
	l.rngs[l.index] = rng
	return l.through(obs, func() error { return l.batch.Reset([]int{l.index}, l.rngs[:], l.out) })
}

func (l lane) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	l.actions[l.index] = a
	err := l.through(obs, func() error { return l.batch.Step([]int{l.index}, l.actions[:], l.out) })
	return l.out.Reward[l.index], l.out.End[l.index], err
}

// through passes obs through the lane's row, so that what is not written shows.
func (l lane) through(obs []float64, call func() error) error {
	size := len(l.out.Obs) / copies
	row := l.out.Obs[l.index*size:][:size]
	copy(row, obs)
	defer copy(obs, row)
	return call()
}

func (l lane) ActionMask(legal []bool) { copy(legal, l.out.Mask[l.index*len(legal):]) }
