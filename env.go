package hba2c

import (
	"fmt"
	"image"
	"math/rand/v2"
)

// An Env is a simulator. Training makes several, and calls each from one
// goroutine at a time, so they must not share state that changes.
//
// An Env may also be a [Masker], a [Renderer], a [Batcher] or an [io.Closer].
// One that is an [encoding.BinaryMarshaler] and an [encoding.BinaryUnmarshaler]
// resumes from a checkpoint in mid-episode: it is Reset, then unmarshalled.
type Env interface {
	// Spec describes the observations and the actions.
	Spec() Spec
	// Reset starts an episode and fills obs. All randomness must come from rng,
	// which the Env may keep and use in Step.
	Reset(rng *rand.Rand, obs []float64) error
	// Step takes an action, which is inside its space and legal, and fills obs
	// with what follows, also when that ends the episode.
	Step(a Action, obs []float64) (reward float64, end End, err error)
}

// An Action holds the values of the action fields, each slice in their order.
type Action struct {
	Discrete   []int     // Discrete, MultiDiscrete and MultiBinary fields
	Continuous []float64 // Box fields; those of an IntegerBox are whole numbers
}

// End says whether a step ended its episode, and how.
type End uint8

// The ends of a step.
const (
	Running    End = iota // the episode goes on
	Terminated            // the task is over, and nothing more can be earned
	Truncated             // the episode was cut short, and the task would have gone on
)

func (e End) String() string {
	if e > Truncated {
		return fmt.Sprintf("End(%d)", uint8(e))
	}
	return [...]string{"running", "terminated", "truncated"}[e]
}

// A Masker is an Env in which some choices are illegal in some states.
type Masker interface {
	// ActionMask is called after Reset, and after a Step that does not end the
	// episode. The mask arrives all true, laid out as [Spec.MaskSize] says.
	// Each choice must keep a legal value.
	ActionMask(legal []bool)
}

// A Renderer is an Env that can draw its present state.
type Renderer interface {
	Render() (image.Image, error)
}

// A Batcher is an Env that steps many copies of itself faster together than apart.
type Batcher interface {
	// NewBatch makes that many copies, called lanes.
	NewBatch(lanes int) (Batch, error)
}

// A Batch is a set of independent copies of a task. Its methods act on the
// listed lanes only, and index their other arguments by lane. Different
// Batches are used from different goroutines at once.
type Batch interface {
	Reset(lanes []int, rngs []*rand.Rand, out *Outcomes) error
	Step(lanes []int, actions []Action, out *Outcomes) error
	Close() error
}

// Outcomes is what a Batch writes, with one row for each lane.
type Outcomes struct {
	Obs    []float64 // rows of Spec.ObservationSize
	Mask   []bool    // rows of Spec.MaskSize
	Reward []float64 // from Step only
	End    []End     // from Step only
}

// NewOutcomes allocates the outcomes of that many lanes.
func NewOutcomes(spec Spec, lanes int) *Outcomes {
	return &Outcomes{
		Obs:    make([]float64, lanes*spec.ObservationSize()),
		Mask:   make([]bool, lanes*spec.MaskSize()),
		Reward: make([]float64, lanes),
		End:    make([]End, lanes),
	}
}

// A LaneError is how a Batch says which lane failed.
type LaneError struct {
	Lane int
	Err  error
}

func (e *LaneError) Error() string { return e.Err.Error() }
func (e *LaneError) Unwrap() error { return e.Err }

// SpecOf returns an Env's valid Spec, with Masked set if it is a Masker.
func SpecOf(env Env) (spec Spec, err error) {
	defer catchPanic(&err)
	spec = env.Spec()
	if _, ok := env.(Masker); ok {
		spec.Masked = true
	} else if spec.Masked {
		return spec, fmt.Errorf("the Spec of %T is Masked, but it has no ActionMask method", env)
	}
	return spec, spec.Validate()
}
