package envtest

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"slices"

	"github.com/hba2c/hba2c"
)

// Limits on what is taped, which keep replays quick and small.
const (
	mostTapes    = 32
	tapedSteps   = 4096    // after these no new tape is begun
	tapedEntries = 1 << 21 // on one tape
)

// A tape is the start of an episode. Action i led to outcome i, and 0 is the reset.
type tape struct {
	episode  int
	room     int
	actions  []hba2c.Action
	outcomes []outcome
}

func (c *checker) newTape(episode int) *tape {
	t := &tape{episode: episode}
	steps := min(tapedSteps, tapedEntries/(len(c.observations)+len(c.actions)+c.spec.MaskSize()))
	if episode < 2 || episode < mostTapes && c.report.Steps < int64(steps) {
		t.room, c.tapes = steps, append(c.tapes, t)
	}
	return t
}

func (t *tape) record(a hba2c.Action, o outcome) {
	if len(t.outcomes) < t.room {
		o.obs, o.mask = slices.Clone(o.obs), slices.Clone(o.mask)
		t.actions, t.outcomes = append(t.actions, cloneAction(a)), append(t.outcomes, o)
	}
}

func cloneAction(a hba2c.Action) hba2c.Action {
	return hba2c.Action{Discrete: slices.Clone(a.Discrete), Continuous: slices.Clone(a.Continuous)}
}

// replay plays part of a tape, and describes the first difference, if there is one.
func (s *subject) replay(t *tape, from, to int) (difference string, err error) {
	for i := from; i < to; i++ {
		if i == 0 {
			err = s.reset(t.episode)
		} else {
			err = s.step(t.actions[i])
		}
		if err != nil {
			return "", err
		}
		if difference = s.differenceFrom(t.outcomes[i]); difference != "" {
			return difference + " " + s.where(), nil
		}
	}
	return "", nil
}

func (s *subject) differenceFrom(was outcome) string {
	for i, x := range s.obs {
		if cmp.Compare(x, was.obs[i]) != 0 { // NaN equals NaN
			return fmt.Sprintf("observation field %q was %g and then %g", s.observations[i].Name(), was.obs[i], x)
		}
	}
	switch {
	case cmp.Compare(s.reward, was.reward) != 0:
		return fmt.Sprintf("the reward was %g and then %g", was.reward, s.reward)
	case s.end != was.end:
		return fmt.Sprintf("the episode was %v and then %v", was.end, s.end)
	case !slices.Equal(s.mask, was.mask):
		return "the action mask changed"
	}
	return ""
}

// near reports whether the latest outcome is close to the tape's, for how much that varies.
func (s *subject) near(t *tape) bool {
	const share = 0.1
	was := t.outcomes[s.steps]
	within := func(value func(outcome) float64) bool {
		low, high := value(was), value(was)
		for _, o := range t.outcomes {
			low, high = min(low, value(o)), max(high, value(o))
		}
		return math.Abs(value(s.outcome)-value(was)) <= share*(high-low)
	}
	for i := range s.obs {
		if !within(func(o outcome) float64 { return o.obs[i] }) {
			return false
		}
	}
	return s.end == was.end && slices.Equal(s.mask, was.mask) && within(func(o outcome) float64 { return o.reward })
}

// checkReplays stops at its first fault, since each check takes those before for granted.
func (c *checker) checkReplays(used *subject) error {
	other, err := c.newSubject()
	if err != nil {
		return err
	}
	exact, err := c.checkRepeats(other)
	if err != nil {
		return err
	}
	if err := c.checkApart(used); err != nil || !exact {
		return err
	}
	return c.checkRestores(used, other)
}

// checkRepeats plays the tapes backwards, so that each episode follows another than it did.
func (c *checker) checkRepeats(s *subject) (exact bool, err error) {
	var example string
	var differing int
	slight := true
	for _, t := range slices.Backward(c.tapes) {
		difference, err := s.replay(t, 0, len(t.outcomes))
		if err != nil {
			return false, err
		}
		if difference != "" {
			example, differing, slight = difference, differing+1, slight && s.near(t)
		}
	}
	if differing == 0 {
		return true, nil
	}
	if err := c.checkSeed(); err != nil {
		return false, err
	}
	leak := Finding{KindLeak, "the seed does not repeat after other episodes: with the same seed and actions, " + example,
		"make Reset set every variable that changes, and draw from the generator that it is given, not from one made earlier"}
	if !slight || differing == len(c.tapes) {
		return false, leak
	}
	// Gymnasium's BipedalWalker keeps its Box2D world, and so solves contacts in another order.
	c.add(topic{kind: KindLeak, warning: true}, leak.Problem, "nothing, if this is the rounding of a physics engine; otherwise "+leak.Mend)
	return false, nil
}

// checkSeed has a new copy play the tapes in their own order, which no leak would upset.
func (c *checker) checkSeed() error {
	s, err := c.newSubject()
	if err != nil {
		return err
	}
	for _, t := range c.tapes {
		difference, err := s.replay(t, 0, len(t.outcomes))
		if difference != "" {
			return Finding{KindSeed, "the seed does not repeat: with the same seed and actions, " + difference,
				"take all randomness from the rng that Reset is given (in Gymnasium, call super().reset(seed=seed) and use self.np_random), " +
					"and none from a global generator or variable, the clock or a map's order"}
		}
		if err != nil || t.outcomes[len(t.outcomes)-1].end == hba2c.Running { // the rest of that episode is not on the tape
			return err
		}
	}
	return nil
}

// checkApart has a new copy repeat the first episode in turns with another copy, as in training.
func (c *checker) checkApart(neighbour *subject) error {
	s, err := c.newSubject()
	if err != nil {
		return err
	}
	first, second, next := c.tapes[0], c.tapes[1], 0
	for i := range first.outcomes {
		difference, err := s.replay(first, i, i+1)
		if difference != "" {
			return Finding{KindShared, "copies share state: while another copy was playing, " + difference,
				"make a new environment in each call, with its own slices and maps, and keep nothing that changes in a global or class variable"}
		}
		if err != nil {
			return err
		}
		if difference, err = neighbour.replay(second, next, next+1); err != nil {
			return err
		}
		if next = (next + 1) % len(second.outcomes); difference != "" { // the tape's actions may no longer be legal
			next = 0
		}
	}
	return nil
}

// checkRestores moves episodes from one copy to another midway, as a resumed run does.
func (c *checker) checkRestores(from, to *subject) error {
	_, saves := from.env.(encoding.BinaryMarshaler)
	_, loads := from.env.(encoding.BinaryUnmarshaler)
	if saves != loads {
		c.add(topic{kind: KindRestore, warning: true}, "it has only one of MarshalBinary and UnmarshalBinary, so a resumed run starts new episodes", "add the other")
	}
	if !saves || !loads {
		return nil
	}
	for _, t := range c.tapes {
		middle := len(t.outcomes) / 2
		if _, err := from.replay(t, 0, middle); err != nil {
			return err
		}
		if err := to.takeOver(from); err != nil {
			return err
		}
		difference, err := to.replay(t, middle, len(t.outcomes))
		if err != nil {
			return err
		}
		if difference != "" {
			return Finding{KindRestore, fmt.Sprintf("the state saved at step %d does not restore: %s", middle-1, difference), mendRestore}
		}
	}
	return nil
}

const mendRestore = "make MarshalBinary write, and UnmarshalBinary read, every variable that Reset or Step sets; the rng is saved for you"

func (s *subject) takeOver(from *subject) error {
	if err := s.reset(from.episode + mostTapes); err != nil {
		return err
	}
	s.episode, s.steps, s.rng.PCG = from.episode, from.steps, from.rng.PCG
	return guard("saving and restoring the state", func() error {
		state, err := from.env.(encoding.BinaryMarshaler).MarshalBinary()
		if err == nil {
			err = s.env.(encoding.BinaryUnmarshaler).UnmarshalBinary(state)
		}
		if err != nil {
			return Finding{KindRestore, fmt.Sprintf("the state %s cannot be saved and restored: %v", s.where(), err), mendRestore}
		}
		return nil
	})
}
