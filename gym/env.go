package gym

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// An env is a batch of one lane, made at its first Reset.
type env struct {
	task  *Task
	batch *batch
	out   *hba2c.Outcomes
}

// A maskedEnv is a type of its own, since having the method is what declares masks.
type maskedEnv struct{ *env }

func (e maskedEnv) ActionMask(legal []bool) { copy(legal, e.out.Mask) }

var (
	onlyLane    = []int{0}
	errNotReset = errors.New("the environment has not been reset")
)

func (e *env) Spec() hba2c.Spec { return e.task.spec }

func (e *env) NewBatch(lanes int) (hba2c.Batch, error) {
	b, err := e.task.newBatch(lanes, false)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (e *env) Reset(rng *rand.Rand, obs []float64) (err error) {
	if e.batch == nil {
		if e.batch, err = e.task.newBatch(1, true); err != nil {
			return err
		}
		e.out = hba2c.NewOutcomes(e.task.spec, 1)
	}
	err = e.batch.Reset(onlyLane, []*rand.Rand{rng}, e.out)
	copy(obs, e.out.Obs)
	return err
}

func (e *env) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	if e.batch == nil {
		return 0, hba2c.Running, errNotReset
	}
	err := e.batch.Step(onlyLane, []hba2c.Action{a}, e.out)
	copy(obs, e.out.Obs)
	return e.out.Reward[0], e.out.End[0], err
}

// Render fails for a task that has no rgb_array mode.
func (e *env) Render() (image.Image, error) {
	if e.batch == nil {
		return nil, errNotReset
	}
	data, err := e.batch.call(newRequest(nil, opRender, e.batch.number, 0), nil, e.batch.timeout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.task.spec.Name, err)
	}
	height, width := int(binary.LittleEndian.Uint32(data)), int(binary.LittleEndian.Uint32(data[4:]))
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		copy(picture.Pix[4*i:], data[8+3*i:][:3])
		picture.Pix[4*i+3] = 0xff
	}
	return picture, nil
}

func (e *env) Close() error {
	if e.batch == nil {
		return nil
	}
	defer func() { e.batch = nil }()
	return e.batch.Close()
}
