package hba2c

import (
	"errors"
	"fmt"
	"math"
)

// Limits on a Spec.
const (
	// MaxEntries is the most entries in an observation or in an action.
	MaxEntries = 1 << 15
	// MaxChoices is the most values of all the choices in one, added up.
	MaxChoices = 1 << 17
)

// A Spec describes a task.
type Spec struct {
	// Name, and Args where the task takes any, say how to make it again. Both
	// are optional, and are stored with the policy.
	Name string            `json:"name,omitempty"`
	Args map[string]string `json:"args,omitempty"`

	Observation []Field `json:"observation"`
	Action      []Field `json:"action"`

	// Masked says that some choices are illegal in some states. Training sets
	// it for an Env that is a Masker.
	Masked bool `json:"masked,omitempty"`
	// TimeLimit, if not 0, is the step at which training and evaluation
	// truncate an episode, so Step need not count.
	TimeLimit int `json:"time_limit,omitempty"`
	// Threshold, if known, is the mean return at which the task counts as solved.
	Threshold *float64 `json:"threshold,omitempty"`
}

// An Element is one entry of a flat observation or action.
type Element struct {
	Field     *Field
	Index     int // within the field
	Low, High float64
}

// Name is the element's name, such as "grid[2,0]".
func (e Element) Name() string { return e.Field.ElementName(e.Index) }

// Choices is how many values the element can take, or 0 for that of a Box.
func (e Element) Choices() int {
	if e.Field.Kind == KindBox {
		return 0
	}
	return int(e.High-e.Low) + 1
}

// Elements lists the entries of the flat vector that valid fields describe.
func Elements(fields []Field) []Element {
	var elements []Element
	for i := range fields {
		f := &fields[i]
		for j := range f.Size() {
			low, high := f.Bounds(j)
			elements = append(elements, Element{Field: f, Index: j, Low: low, High: high})
		}
	}
	return elements
}

// ObservationSize is the length of a flat observation.
func (s Spec) ObservationSize() int { return countEntries(s.Observation) }

func countEntries(fields []Field) int {
	size := 0
	for _, f := range fields {
		size += f.Size()
	}
	return size
}

// MaskSize is the length of an action mask: one entry for each value of each
// entry of Action.Discrete, in order. It is 0 unless the task is Masked.
func (s Spec) MaskSize() int {
	if !s.Masked {
		return 0
	}
	return countChoices(s.Action)
}

func countChoices(fields []Field) int {
	count := 0
	for i := range fields {
		for j := range fields[i].Size() {
			low, high := fields[i].Bounds(j)
			count += min(Element{&fields[i], j, low, high}.Choices(), MaxChoices+1) // the sum cannot overflow
		}
	}
	return count
}

// NewAction returns an Action of the right sizes.
func (s Spec) NewAction() Action {
	var discrete, continuous int
	for _, f := range s.Action {
		if f.Kind == KindBox {
			continuous += f.Size()
		} else {
			discrete += f.Size()
		}
	}
	return Action{Discrete: make([]int, discrete), Continuous: make([]float64, continuous)}
}

// Validate reports the first thing that is wrong with the Spec.
func (s Spec) Validate() error {
	if err := validateFields("observation", s.Observation); err != nil {
		return err
	}
	if err := validateFields("action", s.Action); err != nil {
		return err
	}
	switch {
	case s.Masked && s.MaskSize() == 0:
		return errors.New("the task has an action mask, but no discrete action")
	case s.TimeLimit < 0:
		return fmt.Errorf("the time limit is %d: use 0 for none", s.TimeLimit)
	case s.Threshold != nil && !finite(*s.Threshold):
		return fmt.Errorf("the threshold is %g: use nil for none", *s.Threshold)
	}
	return nil
}

func validateFields(role string, fields []Field) error {
	if len(fields) == 0 {
		return fmt.Errorf("the task has no %s field", role)
	}
	size, seen := 0, map[string]bool{}
	for _, f := range fields {
		if err := f.validate(); err != nil {
			return fmt.Errorf("%s field %q: %w", role, f.Name, err)
		}
		if seen[f.Name] {
			return fmt.Errorf("two %s fields are named %q", role, f.Name)
		}
		seen[f.Name] = true
		size += f.Size()
	}
	if size > MaxEntries {
		return fmt.Errorf("the %s has %d entries, above the limit of %d", role, size, MaxEntries)
	}
	if countChoices(fields) > MaxChoices {
		return fmt.Errorf("the %s's choices have more than %d values in all, which is the limit", role, MaxChoices)
	}
	return nil
}

// Fits reports why a policy trained on s cannot run on the task that other
// describes, or nil if it can. One field may stand for several, so the
// built-in CartPole fits Gymnasium's.
func (s Spec) Fits(other Spec) error {
	if err := sameElements("observation", s.Observation, other.Observation); err != nil {
		return err
	}
	if err := sameElements("action", s.Action, other.Action); err != nil {
		return err
	}
	if s.Masked != other.Masked {
		return errors.New("only one of the policy and the task has action masks")
	}
	return nil
}

func sameElements(role string, policy, task []Field) error {
	ours, theirs := Elements(policy), Elements(task)
	if len(ours) != len(theirs) {
		return fmt.Errorf("the policy's %s has %d entries, and the task's has %d", role, len(ours), len(theirs))
	}
	// Gymnasium rounds bounds to float32.
	near := func(a, b float64) bool { return float32(a) == float32(b) }
	named := len(policy) > 1 && len(task) > 1
	for i, a := range ours {
		b := theirs[i]
		if a.Choices() != b.Choices() || a.Field.Integer != b.Field.Integer ||
			!near(a.Low, b.Low) || !near(a.High, b.High) || named && a.Field.Name != b.Field.Name {
			return fmt.Errorf("%s entry %d is %q (%s %g..%g) for the policy, and %q (%s %g..%g) for the task",
				role, i, a.Name(), a.Field.Kind, a.Low, a.High, b.Name(), b.Field.Kind, b.Low, b.High)
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
