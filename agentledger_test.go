package hba2c

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/hba2c/hba2c/internal/learn"
)

func smallAgent(t *testing.T, frame int, opts AgentOptions) *Agent {
	t.Helper()
	spec := Spec{Observation: []Field{Box("x", 0, 100)}, Action: []Field{Discrete("a", 2)}}
	a, err := NewAgent(spec, Config{Lanes: 1, Horizon: frame}, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

// decideAndReport pays each decision its own observation.
func decideAndReport(t *testing.T, a *Agent, from, to int) {
	t.Helper()
	for x := from; x < to; x++ {
		d, err := a.Decide(new(Action), []float64{float64(x)}, nil)
		if err = errors.Join(err, a.Report(d, float64(x))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAgentCutsTrajectoriesWhereDecisionsAreMissing(t *testing.T) {
	a := smallAgent(t, 8, AgentOptions{})
	one, two, made := a.NewStream(), a.NewStream(), map[float64]Decision{}
	var err error
	act := func(s *Stream, x float64) {
		d, failure := s.Act(new(Action), []float64{x})
		made[x], err = d, errors.Join(err, failure)
	}
	for _, x := range []float64{1, 2, 3, 4, 5} {
		act(one, x)
		act(two, 10+x)
		if x == 2 {
			err = errors.Join(err, two.End(Truncated, []float64{99}))
		}
	}
	err = errors.Join(err, one.End(Terminated, nil))
	for _, x := range []float64{15, 14, 13, 12, 11, 5, 4, 2, 1} { // 3 has no reward, and 15 no successor
		err = errors.Join(err, a.Report(made[x], -x))
	}
	if a.Wait(); err != nil {
		t.Fatal(err)
	}

	f, terminal := a.student.frame, -1.0
	var next []float64
	for i, row := range f.Next[:f.Steps] {
		if next = append(next, terminal); row != learn.Terminal {
			next[i] = f.Obs[row]
		}
	}
	for _, c := range [][2][]float64{
		{f.Obs[:f.Steps], {1, 2, 4, 5, 11, 12, 13, 14}},
		{f.Reward[:f.Steps], {-1, -2, -4, -5, -11, -12, -13, -14}},
		{next, {2, 3, 5, terminal, 12, 99, 14, 15}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
	if f.Rows != f.Steps+3 {
		t.Errorf("%d trajectories were cut, not 3", f.Rows-f.Steps)
	}
}

func TestAgentDoesNotWaitForALearnerThatIsBehind(t *testing.T) {
	const window, decisions = 400, 10_000
	a := smallAgent(t, 50, AgentOptions{Window: window})
	a.student.Lock()
	decideAndReport(t, a, 0, decisions)
	stats, made := a.Stats(), len(a.ledger.free)+len(a.ledger.queue)
	first := a.ledger.take(nil, math.MaxInt)
	a.student.Unlock()
	if made > window+1 || stats.Queued < window*3/4 || stats.Queued+stats.Skipped != decisions {
		t.Errorf("%d records for %+v", made, stats)
	}
	if len(first) != 50 || first[49].reward != decisions-1 {
		t.Error("the learner is not given the newest decisions first")
	}
	if a.Wait(); a.Stats().Learned != stats.Queued-50 {
		t.Errorf("the rest of the burst was not learned from: %+v", a.Stats())
	}
}

func TestAgentRollsBackAnUpdateThatDiverges(t *testing.T) {
	a := smallAgent(t, 64, AgentOptions{})
	frame := func() {
		decideAndReport(t, a, 0, 64)
		a.Wait()
	}
	for range backupEvery + 2 {
		frame()
	}
	good := a.Policy()
	a.student.Lock()
	a.student.learner.Critic.W[0] = float32(math.NaN())
	a.student.Unlock()
	if frame(); a.Policy() != good || a.Stats().Rollbacks != 1 {
		t.Fatalf("a diverged update was published: %+v", a.Stats())
	}
	if frame(); a.Policy() == good || a.student.learner.Steps != (backupEvery+1)*64 {
		t.Errorf("it did not carry on from its last copy: %+v", a.Stats())
	}
}

func TestAgentStepDoesNotDecayToNothing(t *testing.T) {
	a := smallAgent(t, 64, AgentOptions{})
	alphaAt := func(steps int64) float64 {
		a.student.Lock()
		a.student.learner.Steps = steps
		a.student.Unlock()
		decideAndReport(t, a, 0, 64)
		a.Wait()
		return a.student.learner.Alpha
	}
	if first, old := alphaAt(0), alphaAt(1e14); old >= first || old < first/100 {
		t.Errorf("the step goes from %g to %g", first, old)
	}
}
