package hba2c

import (
	"fmt"
	"math"
	"slices"

	"github.com/hba2c/hba2c/internal/learn"
)

// A layout translates between a task's own units and the learner's.
type layout struct {
	spec         Spec
	observations []Element
	choices      []Element     // one for each entry of Action.Discrete
	quantities   []actionRange // one for each entry of Action.Continuous
	head         learn.Head
}

// An actionRange maps the actor's −1 … 1 to one entry of a Box.
type actionRange struct {
	centre, half, low, high float64
	integer                 bool
}

// unbounded is where a bound stops being one: many tasks write the largest
// float32 for infinity.
const unbounded = 1e18

// newLayout takes a valid Spec.
func newLayout(spec Spec) *layout {
	l := &layout{spec: spec, observations: Elements(spec.Observation), head: learn.Head{Masked: spec.Masked}}
	for _, e := range Elements(spec.Action) {
		if e.Choices() > 0 {
			l.choices, l.head.Choices = append(l.choices, e), append(l.head.Choices, e.Choices())
			continue
		}
		r := actionRange{half: 1, low: e.Low, high: e.High, integer: e.Field.Integer}
		hasLow, hasHigh := e.Low > -unbounded, e.High < unbounded
		switch {
		case hasLow && hasHigh:
			r.centre, r.half = e.Low/2+e.High/2, e.High/2-e.Low/2
			if r.integer { // so that the end values get as wide a share as the others
				r.half += 0.5
			}
		case hasLow:
			r.centre = e.Low + 1
		case hasHigh:
			r.centre = e.High - 1
		}
		l.quantities, l.head.Bounded = append(l.quantities, r), append(l.head.Bounded, hasLow && hasHigh)
	}
	return l
}

// newNormaliser makes one-hot fields of the observation's unordered choices.
// Switches count as quantities, which costs half as much.
func (l *layout) newNormaliser() *learn.Normaliser {
	var denseAt []int
	var categories []learn.Category
	for i, e := range l.observations {
		if kind := e.Field.Kind; kind == KindBox || kind == KindMultiBinary {
			denseAt = append(denseAt, i)
		} else {
			categories = append(categories, learn.Category{At: i, Count: e.Choices(), First: e.Low})
		}
	}
	return learn.NewNormaliser(denseAt, categories)
}

// decode puts row i of d in the task's units. The Action has the right sizes.
func (l *layout) decode(a *Action, d *learn.Distribution, i int) {
	for j, choice := range d.Choices(i) {
		a.Discrete[j] = int(l.choices[j].Low) + int(choice)
	}
	for j, value := range d.Values(i) {
		r := &l.quantities[j]
		x := r.centre + r.half*float64(value)
		if r.integer {
			x = math.RoundToEven(x)
		}
		a.Continuous[j] = min(max(x, r.low), r.high)
	}
}

// resize gives a the right sizes, in the storage that it has if that is enough.
func (l *layout) resize(a *Action) {
	if len(a.Discrete) != len(l.choices) || len(a.Continuous) != len(l.quantities) {
		a.Discrete = slices.Grow(a.Discrete[:0], len(l.choices))[:len(l.choices)]
		a.Continuous = slices.Grow(a.Continuous[:0], len(l.quantities))[:len(l.quantities)]
	}
}

// checkObservation names the first entry that the policy cannot take.
func (l *layout) checkObservation(n *learn.Normaliser, obs []float64) error {
	if len(obs) != len(l.observations) {
		return fmt.Errorf("the observation has %d entries, not %d", len(obs), len(l.observations))
	}
	i := n.Invalid(obs)
	switch {
	case i < 0:
		return nil
	case !finite(obs[i]):
		return fmt.Errorf("observation field %q is %g", l.observations[i].Name(), obs[i])
	}
	e := l.observations[i]
	return fmt.Errorf("observation field %q is %g, not a whole number in %.0f..%.0f", e.Name(), obs[i], e.Low, e.High)
}

// checkMask names the first choice that is left with no legal value.
func (l *layout) checkMask(legal []bool) error {
	if len(legal) != l.head.Logits() {
		return fmt.Errorf("the action mask has %d entries, not %d", len(legal), l.head.Logits())
	}
	for i, n := range l.head.Choices {
		if !slices.Contains(legal[:n], true) {
			return fmt.Errorf("the action mask leaves field %q no legal value", l.choices[i].Name())
		}
		legal = legal[n:]
	}
	return nil
}
