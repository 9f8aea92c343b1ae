package envtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/hba2c/hba2c"
)

const (
	mendBounds = "clamp the value, or widen the field's bounds, which may be infinite"
	mendFinite = "look for a division by zero, the root or logarithm of a negative number, or a state that grows without limit"
)

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// inspect checks the latest outcome.
func (s *subject) inspect(held bool) error {
	if i := slices.IndexFunc(s.obs, isBlank); i >= 0 {
		s.add(topic{kind: KindSize, about: "short"}, fmt.Sprintf("obs[%d], which is %q, was not written %s", i, s.observations[i].Name(), s.where()), s.mendSize())
	}
	s.checkSpare(s.obs[:cap(s.obs)])
	for i, x := range s.obs {
		s.checkValue(s.observations[i], x, held)
	}
	if !finite(s.reward) {
		s.add(topic{kind: KindFinite}, fmt.Sprintf("the reward is %g %s", s.reward, s.where()), mendFinite)
	}
	if s.end > hba2c.Truncated {
		return Finding{KindEnd, fmt.Sprintf("Step returned %v %s", s.end, s.where()), "return Running, Terminated or Truncated"}
	}
	return s.checkMask()
}

func (s *subject) checkValue(e hba2c.Element, x float64, held bool) {
	report := func(kind Kind, warning bool, problem, mend string) {
		s.add(topic{kind, e.Field.Name, warning}, fmt.Sprintf("observation field %q is %g %s%s", e.Name(), x, s.where(), problem), mend)
	}
	quantity := e.Choices() == 0
	switch {
	case isBlank(x): // a fault of size
	case !finite(x):
		report(KindFinite, false, "", mendFinite)
	case (!quantity || e.Field.Integer) && x != math.Trunc(x):
		report(KindBounds, false, ", not a whole number", "round it, or make the field a Box")
	case x >= e.Low && x <= e.High:
	case !quantity:
		report(KindBounds, false, fmt.Sprintf(", outside %.0f..%.0f", e.Low, e.High), "give the field more choices, or another start")
	case roundsInto(x, e.Low, e.High):
	case held: // Gymnasium's own LunarLander spins out of its bounds like this
		report(KindBounds, true, fmt.Sprintf(", outside %g..%g, but only when actions are held for many steps", e.Low, e.High), mendBounds)
	default:
		report(KindBounds, false, fmt.Sprintf(", outside %g..%g", e.Low, e.High), mendBounds)
	}
}

// roundsInto reports whether rounding explains a value just outside its bounds:
// theirs to float32, as in Gymnasium, or that of a sum that should have been 0.
func roundsInto(x, low, high float64) bool {
	bound := min(max(x, low), high)
	return float32(x) == float32(bound) || math.Abs(x-bound) <= 1e-9*min(high-low, 1)
}

// checkSpare looks for writes in the spare part of a buffer.
func (s *subject) checkSpare(buffer []float64) {
	size, written := len(s.observations), len(buffer)
	for written > size && isBlank(buffer[written-1]) {
		written--
	}
	if written > size {
		s.add(topic{kind: KindSize, about: "long"},
			fmt.Sprintf("%d values were written %s, and the observation has %d", written, s.where(), size), s.mendSize())
	}
}

// checkSurplus finds a copy from a longer slice, which drops values without a
// word, by offering Reset a longer observation. An Env may well refuse that, or
// fill as much as it is given. It is of no use afterwards.
func (c *checker) checkSurplus(s *subject) {
	s.obs = s.obs[:cap(s.obs)]
	if s.reset(0) == nil && isBlank(s.obs[len(s.obs)-1]) && !isBlank(s.obs[len(c.observations)]) {
		s.checkSpare(s.obs)
	}
}

func (s *subject) checkMask() error {
	if !s.spec.Masked {
		return nil
	}
	mask := s.mask
	for _, e := range s.actions {
		n := e.Choices()
		if n > 0 && !slices.Contains(mask[:n], true) {
			return Finding{KindMask, fmt.Sprintf("the action mask leaves field %q no legal value %s", e.Name(), s.where()),
				"end the episode when nothing can be done, or add a value that does nothing and is always legal"}
		}
		mask = mask[n:]
	}
	return nil
}
