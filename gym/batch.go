package gym

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hba2c/hba2c"
)

// A batch is some copies of the task, all in one worker.
type batch struct {
	*worker
	number         uint32
	size, maskSize int
	request, reply []byte
}

// newBatch deals batches to the workers in turn, so that those that a Trainer
// runs at once are in different processes.
func (t *Task) newBatch(lanes int, drawn bool) (*batch, error) {
	number := t.batches.Add(1)
	b := &batch{worker: t.workers[int(number)%len(t.workers)], number: number, size: t.spec.ObservationSize(), maskSize: t.spec.MaskSize()}
	request := newRequest(nil, opMake, number, lanes)
	if drawn {
		request = append(request, 1)
	}
	if _, err := b.call(request, nil, b.timeout*time.Duration(lanes)); err != nil {
		return nil, fmt.Errorf("%s: %w", t.spec.Name, err)
	}
	return b, nil
}

func (b *batch) begin(operation uint32, lanes []int) {
	b.request = newRequest(b.request, operation, b.number, len(lanes))
	for _, lane := range lanes {
		b.put(uint64(lane))
	}
}

func (b *batch) put(word uint64) { b.request = binary.LittleEndian.AppendUint64(b.request, word) }

// Reset seeds every episode, so that it depends on nothing but its lane's stream.
func (b *batch) Reset(lanes []int, rngs []*rand.Rand, out *hba2c.Outcomes) error {
	b.begin(opReset, lanes)
	for _, lane := range lanes {
		b.put(uint64(rngs[lane].Int32())) // small enough for any library that the seed is passed to
	}
	_, err := b.exchange(lanes, out)
	return err
}

func (b *batch) Step(lanes []int, actions []hba2c.Action, out *hba2c.Outcomes) error {
	b.begin(opStep, lanes)
	for _, lane := range lanes {
		for _, choice := range actions[lane].Discrete {
			b.put(uint64(choice))
		}
	}
	for _, lane := range lanes {
		for _, value := range actions[lane].Continuous {
			b.put(math.Float64bits(value))
		}
	}
	rest, err := b.exchange(lanes, out)
	if err != nil {
		return err
	}
	for k, lane := range lanes {
		out.Reward[lane], out.End[lane] = float64At(rest, k), hba2c.End(rest[8*len(lanes)+k])
	}
	return nil
}

// exchange sends the request, takes the observations and masks from the reply, and returns the rest of it.
func (b *batch) exchange(lanes []int, out *hba2c.Outcomes) (rest []byte, err error) {
	if rest, err = b.call(b.request, b.reply, b.timeout); err != nil {
		return nil, err
	}
	b.reply = rest
	for _, lane := range lanes {
		for i := range b.size {
			out.Obs[lane*b.size+i] = float64At(rest, i)
		}
		rest = rest[8*b.size:]
	}
	for _, lane := range lanes {
		for i := range b.maskSize {
			out.Mask[lane*b.maskSize+i] = rest[i] != 0
		}
		rest = rest[b.maskSize:]
	}
	return rest, nil
}

func float64At(data []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
}

func (b *batch) Close() error {
	if !b.alive() { // its end has been reported already
		return nil
	}
	_, err := b.call(newRequest(b.request, opClose, b.number, 0), nil, b.timeout)
	return err
}
