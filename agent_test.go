package hba2c_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

var fourArms = hba2c.Spec{Observation: []hba2c.Field{hba2c.Box("x", -1, 1)}, Action: []hba2c.Field{hba2c.Discrete("arm", 4)}}

// framesOf makes each update take that many decisions.
func framesOf(decisions int) hba2c.Config { return hba2c.Config{Lanes: 1, Horizon: decisions} }

func startAgent(t testing.TB, spec hba2c.Spec, cfg hba2c.Config, opts hba2c.AgentOptions) *hba2c.Agent {
	t.Helper()
	agent, err := hba2c.NewAgent(spec, cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { agent.Close() })
	return agent
}

func decide(t testing.TB, agent *hba2c.Agent) hba2c.Decision {
	t.Helper()
	d, err := agent.Decide(new(hba2c.Action), []float64{0.5}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func report(t testing.TB, agent *hba2c.Agent, d hba2c.Decision, reward float64) {
	if err := agent.Report(d, reward); err != nil {
		t.Helper()
		t.Fatal(err)
	}
	agent.Wait()
}

func wantAgentStats(t *testing.T, agent *hba2c.Agent, want hba2c.AgentStats) {
	t.Helper()
	if got := agent.Stats(); got != want {
		t.Fatalf("the counters are\n%+v, not\n%+v", got, want)
	}
}

func wantAllCounted(t *testing.T, s hba2c.AgentStats) {
	t.Helper()
	if s.Pending+s.Queued+s.Learned+s.Abandoned+s.Stale+s.Skipped+s.Greedy != s.Decisions {
		t.Errorf("the counters do not add up: %+v", s)
	}
}

func TestAgentRefusesBadInputAndIsUnharmed(t *testing.T) {
	agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
	done, waiting, stream, fresh := decide(t, agent), decide(t, agent), agent.NewStream(), agent.NewStream()
	foreign := decide(t, startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{}))
	report(t, agent, done, 1)
	action, before := hba2c.Action{Discrete: []int{-1}}, agent.Stats()
	act := func(obs []float64, legal []bool) error {
		_, err := stream.ActMasked(&action, obs, legal)
		return err
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{agent.Report(done, 1), "reported before"},
		{agent.Report(0, 1), "not among"},
		{agent.Report(waiting+1, 1), "not among"},
		{agent.Report(foreign, 1), "not among"},
		{agent.Report(waiting, math.NaN()), "reward is NaN"},
		{agent.Report(waiting, math.Inf(-1)), "reward is -Inf"},
		{agent.Report(waiting, 1e300), "reward is 1e+300"},
		{act([]float64{1, 2}, nil), "2 entries"},
		{act([]float64{math.NaN()}, nil), `"x" is NaN`},
		{act([]float64{0}, []bool{true, true, true, true}), "not Masked"},
		{fresh.End(hba2c.Terminated, nil), "no episode"},
		{stream.End(hba2c.Truncated, nil), "0 entries"},
		{stream.End(hba2c.Running, []float64{0}), "not as running"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", c.err, c.want)
		}
	}
	if wantAgentStats(t, agent, before); action.Discrete[0] != -1 {
		t.Error("a refused observation gave an action")
	}
	report(t, agent, waiting, 1)

	waiting = decide(t, agent)
	agent.Close()
	for _, err := range []error{act([]float64{0}, nil), agent.Report(waiting, 1), stream.End(hba2c.Terminated, nil)} {
		if !errors.Is(err, hba2c.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	}
}

func TestAgentRefusesBadOptions(t *testing.T) {
	for _, opts := range []hba2c.AgentOptions{
		{Window: -1}, {Window: 1e9}, {MaxLag: -1}, {Interval: 5}, {Explore: new(1.0)}, {MinSigma: new(math.NaN())},
	} {
		_, err := hba2c.NewAgent(fourArms, hba2c.Config{}, opts)
		if _, ok := errors.AsType[*hba2c.SettingError](err); !ok {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	if _, err := hba2c.NewAgent(hba2c.Spec{}, hba2c.Config{}, hba2c.AgentOptions{}); err == nil {
		t.Error("an empty Spec was taken")
	}
	if _, err := hba2c.NewAgent(fourArms, framesOf(1), hba2c.AgentOptions{}); err == nil {
		t.Error("frames of one decision, which teach nothing, were taken")
	}
}

func TestAgentAbandonsWhatLeavesTheWindow(t *testing.T) {
	agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{Window: 10})
	var made []hba2c.Decision
	for range 25 {
		made = append(made, decide(t, agent))
	}
	if err := agent.Report(made[14], 1); !errors.Is(err, hba2c.ErrNotPending) {
		t.Errorf("a report past the window: %v", err)
	}
	report(t, agent, made[15], 2)
	wantAgentStats(t, agent, hba2c.AgentStats{Decisions: 25, Pending: 9, Queued: 1, Abandoned: 15, Reports: 1, RewardSum: 2})
}

func TestAgentDropsStaleDecisions(t *testing.T) {
	agent := startAgent(t, fourArms, framesOf(4), hba2c.AgentOptions{MaxLag: 2})
	frames := func(n int) {
		for range 4 * n {
			report(t, agent, decide(t, agent), 0)
		}
	}
	late, tooLate := decide(t, agent), decide(t, agent)
	frames(2)
	report(t, agent, late, 0)
	frames(1)
	report(t, agent, tooLate, 0)
	frames(1)
	wantAgentStats(t, agent, hba2c.AgentStats{Decisions: 18, Queued: 1, Learned: 16, Stale: 1, Reports: 18, Updates: 4})
}

func TestAgentWithLittleTrafficLearnsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
		hit := playArms(t, agent, 900, func(arm int, _ float64) float64 {
			time.Sleep(time.Second)
			return -math.Abs(float64(arm - 2))
		})
		if stats := agent.Stats(); stats.Learned < 850 || hit < 0.9 {
			t.Errorf("after less than a frame, %.2f of the actions are best: %+v", hit, stats)
		}
	})
}

func TestFrozenAgentIsGreedyAndDoesNotLearn(t *testing.T) {
	agent := startAgent(t, fourArms, framesOf(8), hba2c.AgentOptions{})
	agent.Freeze()
	policy := agent.Policy()
	var got, want hba2c.Action
	for i := range 20 {
		obs := []float64{float64(i) / 20}
		d, err := agent.Decide(&got, obs, nil)
		if err = errors.Join(err, policy.Act(&want, obs)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v (%v)", got, want, err)
		}
		report(t, agent, d, 1)
	}
	wantAgentStats(t, agent, hba2c.AgentStats{Decisions: 20, Greedy: 20, Reports: 20, RewardSum: 20, Frozen: true})
	if agent.Policy() != policy {
		t.Error("the policy changed")
	}
	agent.Unfreeze()
	for range 8 {
		report(t, agent, decide(t, agent), 1)
	}
	if agent.Policy() == policy {
		t.Error("no policy was published after Unfreeze")
	}
}

func restoreAgent(t *testing.T, saved *bytes.Buffer, opts hba2c.AgentOptions) *hba2c.Agent {
	t.Helper()
	checkpoint, err := hba2c.ReadCheckpoint(bytes.NewReader(saved.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	agent, err := hba2c.RestoreAgent(checkpoint, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { agent.Close() })
	return agent
}

func sameAgentPolicy(t *testing.T, a, b *hba2c.Policy) bool {
	t.Helper()
	var first, second bytes.Buffer
	if err := errors.Join(a.Write(&first), b.Write(&second)); err != nil {
		t.Fatal(err)
	}
	return bytes.Equal(first.Bytes(), second.Bytes())
}

func TestRestoredAgentCarriesOnExactly(t *testing.T) {
	for _, cfg := range []hba2c.Config{framesOf(128), {Preset: hba2c.PresetPaper}} {
		reward := func(arm int, x float64) float64 { return x * float64(arm) }
		agent := startAgent(t, fourArms, cfg, hba2c.AgentOptions{Explore: new(0.5), Interval: time.Hour})
		playArms(t, agent, 2048, reward)
		pending := decide(t, agent)
		var saved bytes.Buffer
		if err := agent.WriteCheckpoint(&saved); err != nil {
			t.Fatal(err)
		}
		restored, before := restoreAgent(t, &saved, hba2c.AgentOptions{}), agent.Policy()
		playArms(t, agent, 1024, reward)
		playArms(t, restored, 1024, reward)
		if !sameAgentPolicy(t, agent.Policy(), restored.Policy()) || sameAgentPolicy(t, before, restored.Policy()) {
			t.Errorf("%q: the restored agent did not learn what the first did", cfg.Preset)
		}
		want := agent.Stats()
		want.Pending, want.Abandoned = 0, 1
		if wantAgentStats(t, restored, want); !errors.Is(restored.Report(pending, 0), hba2c.ErrNotPending) {
			t.Error("a decision from before the restart was taken")
		}

		agent.Freeze()
		saved.Reset()
		if err := agent.WriteCheckpoint(&saved); err != nil || !restoreAgent(t, &saved, hba2c.AgentOptions{}).Stats().Frozen {
			t.Errorf("a frozen agent came back exploring (%v)", err)
		}
	}
}

func TestAgentAllocatesNothingOnTheCallersPath(t *testing.T) {
	agent := startAgent(t, fourArms, framesOf(1024), hba2c.AgentOptions{Interval: time.Hour})
	playArms(t, agent, 1024, func(int, float64) float64 { return 0 })
	stream, action, obs := agent.NewStream(), fourArms.NewAction(), []float64{0}
	// The race detector makes sync.Pool lose things at random, so take the least.
	var counts []float64
	for range 100 {
		counts = append(counts, testing.AllocsPerRun(1, func() {
			d, _ := stream.Act(&action, obs)
			report(t, agent, d, 0)
		}))
	}
	if least := slices.Min(counts); least != 0 {
		t.Errorf("%g allocations for a decision", least)
	}
}

func TestAgentWith64Goroutines(t *testing.T) {
	const goroutines, steps = 64, 400
	agent := startAgent(t, envs.CartPole().Spec(), framesOf(256), hba2c.AgentOptions{Window: 4096})
	rewards := make(chan lateReward, 64)
	var players, reporters sync.WaitGroup
	for i := range goroutines {
		players.Go(func() {
			p := newAgentPlayer(agent, envs.CartPole(), rand.New(rand.NewPCG(1, uint64(i))))
			for step := range steps {
				if r, err := p.step(); err != nil {
					t.Error(err)
				} else if step%100 != 0 {
					rewards <- r
				}
			}
		})
		reporters.Go(func() {
			for r := range rewards {
				if err := agent.Report(r.decision, r.reward); err != nil && !errors.Is(err, hba2c.ErrNotPending) {
					t.Error(err)
				}
			}
		})
	}
	for range 3 {
		agent.Wait()
		agent.Freeze()
		agent.Unfreeze()
		if wantAllCounted(t, agent.Stats()); agent.WriteCheckpoint(new(bytes.Buffer)) != nil {
			t.Error("no checkpoint could be written")
		}
	}
	players.Wait()
	close(rewards)
	reporters.Wait()
	agent.Wait()
	stats := agent.Stats()
	if wantAllCounted(t, stats); stats.Decisions != goroutines*steps || stats.Updates == 0 || stats.Abandoned == 0 {
		t.Errorf("%+v", stats)
	}
}
