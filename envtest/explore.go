package envtest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/stream"
)

// patience is how many episodes must outlast the whole budget before a task is said never to end.
const patience = 5

// explore plays episodes, checks every value, and tapes the first ones.
func (c *checker) explore(s *subject) error {
	r := &c.report
	var ended int
	terminatedAt := map[int64]int{}
	endless := func() bool { return ended == 0 && c.spec.TimeLimit == 0 }
	for r.Steps < c.opts.Steps || r.Episodes < 2 || endless() && r.Episodes < patience {
		if err := c.playEpisode(s); err != nil {
			return err
		}
		if s.end != hba2c.Running {
			ended++
		}
		if s.end == hba2c.Terminated {
			terminatedAt[s.steps]++
		}
	}
	if endless() {
		c.add(topic{kind: KindEnd}, fmt.Sprintf("episodes never end: none of %d did within %d steps", r.Episodes, c.opts.Steps),
			"set Spec.TimeLimit (in Gymnasium, max_episode_steps), or end each episode as Terminated or Truncated")
	}
	if s.steps > 1 && r.Episodes >= patience && terminatedAt[s.steps] == r.Episodes {
		c.add(topic{kind: KindEnd, warning: true}, fmt.Sprintf("every episode is Terminated at step %d, as if by a time limit", s.steps),
			"if the task would go on, end it as Truncated; if it is really over, put the time left in the observation")
	}
	return nil
}

func (c *checker) playEpisode(s *subject) error {
	episode := c.report.Episodes
	c.report.Episodes++
	// Fresh random actions cancel out, so every other episode holds them, to reach the task's edges.
	p := player{c.actions, stream.New(c.opts.Seed, "check actions", int64(episode)).Rand, episode%2 == 1}
	t, a := c.newTape(episode), c.spec.NewAction()
	if err := s.reset(episode); err != nil {
		return err
	}
	for {
		if err := s.inspect(p.holds); err != nil {
			return err
		}
		t.record(a, s.outcome)
		if s.end != hba2c.Running || s.steps == c.opts.Steps {
			return nil
		}
		p.choose(a, s.mask, s.steps == 0)
		c.report.Steps++
		if err := s.step(a); err != nil {
			return err
		}
	}
}

// A player picks legal actions.
type player struct {
	elements []hba2c.Element
	rng      *rand.Rand
	holds    bool // it keeps each value for a while, and favours the bounds
}

// choose changes a, which is the last action unless this is the first.
func (p player) choose(a hba2c.Action, mask []bool, first bool) {
	const meanHold = 50
	discrete, continuous := a.Discrete, a.Continuous
	for _, e := range p.elements {
		change := first || !p.holds || p.rng.IntN(meanHold) == 0
		n := e.Choices()
		if n == 0 {
			if change {
				continuous[0] = p.quantity(e)
			}
			continuous = continuous[1:]
			continue
		}
		var legal []bool
		if len(mask) > 0 {
			legal, mask = mask[:n], mask[n:]
		}
		if change || legal != nil && !legal[discrete[0]-int(e.Low)] {
			discrete[0] = int(e.Low) + p.choice(n, legal)
		}
		discrete = discrete[1:]
	}
}

// choice takes a mask that is nil or has a legal value.
func (p player) choice(n int, legal []bool) int {
	for {
		if i := p.rng.IntN(n); legal == nil || legal[i] {
			return i
		}
	}
}

func (p player) quantity(e hba2c.Element) float64 {
	// Training starts within a few units of the bound that there is, or of zero.
	const unbounded, reach = 1e18, 4
	low, high := e.Low, e.High
	switch hasLow, hasHigh := low > -unbounded, high < unbounded; {
	case !hasLow && !hasHigh:
		low, high = -reach/2, reach/2
	case !hasLow:
		low = high - reach
	case !hasHigh:
		high = low + reach
	}
	share := p.rng.Float64()
	if p.holds {
		share = 2*share - 0.5
	}
	x := low + share*(high-low)
	if e.Field.Integer {
		x = math.Round(x)
	}
	return min(max(x, low), high)
}
