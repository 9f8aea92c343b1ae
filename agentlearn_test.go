package hba2c_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

// An agentPlayer is a program that owns its loop.
type agentPlayer struct {
	stream *hba2c.Stream
	env    hba2c.Env
	rng    *rand.Rand
	obs    []float64
	action hba2c.Action
	end    hba2c.End
}

type lateReward struct {
	decision hba2c.Decision
	reward   float64
}

func newAgentPlayer(agent *hba2c.Agent, env hba2c.Env, rng *rand.Rand) *agentPlayer {
	return &agentPlayer{stream: agent.NewStream(), env: env, rng: rng, obs: make([]float64, env.Spec().ObservationSize()), end: hba2c.Terminated}
}

// step leaves the report to its caller.
func (p *agentPlayer) step() (r lateReward, err error) {
	if p.end != hba2c.Running {
		err = p.env.Reset(p.rng, p.obs)
	}
	if err == nil {
		r.decision, err = p.stream.Act(&p.action, p.obs)
	}
	if err == nil {
		r.reward, p.end, err = p.env.Step(p.action, p.obs)
	}
	if err == nil && p.end != hba2c.Running {
		err = p.stream.End(p.end, p.obs)
	}
	return r, err
}

// playStreams plays 8 streams in turn. With late above 0, each reward comes up
// to that many decisions of its own stream late, and 1% never.
func playStreams(t *testing.T, agent *hba2c.Agent, newEnv func() hba2c.Env, rng *rand.Rand, late int, done func(steps int) bool) {
	t.Helper()
	var players []*agentPlayer
	for range 8 {
		players = append(players, newAgentPlayer(agent, newEnv(), rng))
	}
	due := map[int][]lateReward{}
	for step := 1; ; step++ {
		r, err := players[step%len(players)].step()
		if agent.Wait(); err != nil {
			t.Fatal(err)
		}
		if at := step + len(players)*rng.IntN(late+1); late == 0 || rng.IntN(100) > 0 {
			due[at] = append(due[at], r)
		}
		for _, r := range due[step] {
			report(t, agent, r.decision, r.reward)
		}
		if delete(due, step); step%10_000 == 0 && done(step) {
			return
		}
	}
}

func agentReturn(t *testing.T, agent *hba2c.Agent, newEnv func() hba2c.Env, episodes int) float64 {
	t.Helper()
	e, err := hba2c.Evaluate(t.Context(), agent.Policy(), newEnv, hba2c.Config{EvalEpisodes: episodes, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return e.Return
}

func TestAgentSolvesControlTasks(t *testing.T) {
	for _, task := range []struct {
		newEnv func() hba2c.Env
		target float64
	}{{envs.CartPole, 475}, {envs.Pendulum, -200}} {
		for _, late := range []int{0, 100} {
			spec := task.newEnv().Spec()
			t.Run(fmt.Sprintf("%s/late=%d", spec.Name, late), func(t *testing.T) {
				agent := startAgent(t, spec, hba2c.Config{}, hba2c.AgentOptions{})
				playStreams(t, agent, task.newEnv, rand.New(rand.NewPCG(1, 2)), late, func(steps int) bool {
					score := agentReturn(t, agent, task.newEnv, 100)
					if t.Logf("%.0f after %d decisions", score, steps); steps > 300_000 {
						t.Fatal("not solved")
					}
					return score >= task.target
				})
				wantAllCounted(t, agent.Stats())
			})
		}
	}
}

// Once the pole never falls there is only noise to learn from, which must not undo the policy.
func TestAgentKeepsWhatItHasLearned(t *testing.T) {
	agent := startAgent(t, envs.CartPole().Spec(), hba2c.Config{}, hba2c.AgentOptions{})
	lapses := 0
	playStreams(t, agent, envs.CartPole, rand.New(rand.NewPCG(1, 2)), 0, func(steps int) bool {
		if steps > 300_000 && agentReturn(t, agent, envs.CartPole, 4) < 400 {
			lapses++
		}
		return steps == 600_000
	})
	if lapses > 3 {
		t.Errorf("%d of 30 checks failed", lapses)
	}
}

func TestAgentStartsFromATrainedRun(t *testing.T) {
	trainer, err := hba2c.NewTrainer(envs.CartPole, hba2c.Config{Target: new(475.0), Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	result, err := trainer.Run(t.Context(), nil)
	if err := errors.Join(err, trainer.WriteCheckpoint(&saved), trainer.Close()); err != nil {
		t.Fatal(err)
	}
	agent := restoreAgent(t, &saved, hba2c.AgentOptions{})
	if !sameAgentPolicy(t, agent.Policy(), result.Policy) {
		t.Error("the agent does not begin with the run's best policy")
	}
	playStreams(t, agent, envs.CartPole, rand.New(rand.NewPCG(1, 2)), 0, func(int) bool { return true })
	if score := agentReturn(t, agent, envs.CartPole, 20); score < 300 || agent.Stats().Updates == 0 {
		t.Errorf("the return is %.0f after %+v", score, agent.Stats())
	}
}

// playOneStep makes decisions on x in offset ± 1, and returns the mean score of the last 200.
func playOneStep(t testing.TB, agent *hba2c.Agent, decisions int, offset float64, judge func(a hba2c.Action, x float64) (reward, score float64)) float64 {
	t.Helper()
	rng, total := rand.New(rand.NewPCG(3, 4)), 0.0
	var action hba2c.Action
	for left := decisions; left > 0; left-- {
		x := 2*rng.Float64() - 1
		d, err := agent.Decide(&action, []float64{offset + x}, nil)
		if err != nil {
			t.Fatal(err)
		}
		reward, score := judge(action, x)
		if report(t, agent, d, reward); left <= 200 {
			total += score
		}
	}
	return total / 200
}

// playArms returns the share of the last decisions that took arm 2.
func playArms(t testing.TB, agent *hba2c.Agent, decisions int, reward func(arm int, x float64) float64) float64 {
	t.Helper()
	return playOneStep(t, agent, decisions, 0, func(a hba2c.Action, x float64) (float64, float64) {
		return reward(a.Discrete[0], x), oneIf(a.Discrete[0] == 2)
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// bySign pays base, and 1 more for arm 0 below x = 0 and for arm 1 above.
func bySign(base float64) func(hba2c.Action, float64) (float64, float64) {
	return func(a hba2c.Action, x float64) (float64, float64) {
		hit := oneIf(float64(a.Discrete[0]) == oneIf(x > 0))
		return base + hit, hit
	}
}

// The old favourite pays what it always did, so only exploring can find the new one.
func TestAgentFindsAnArmThatGotBetter(t *testing.T) {
	agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
	before := playArms(t, agent, 200_000, func(arm int, _ float64) float64 { return []float64{1, 0, -1, 0}[arm] })
	after := playArms(t, agent, 50_000, func(arm int, _ float64) float64 { return []float64{1, 0, 2, 0}[arm] })
	if before > 0.03 || after < 0.9 {
		t.Errorf("the arm's share went from %.3f to %.3f", before, after)
	}
}

func TestAgentFollowsAContinuousOptimum(t *testing.T) {
	spec := hba2c.Spec{Observation: fourArms.Observation, Action: []hba2c.Field{hba2c.Box("dose", 100, 200)}}
	agent := startAgent(t, spec, hba2c.Config{}, hba2c.AgentOptions{})
	for _, best := range []float64{170, 120} {
		squares := playOneStep(t, agent, 120_000, 0, func(a hba2c.Action, _ float64) (float64, float64) {
			miss := a.Continuous[0] - best
			return -math.Abs(miss), miss * miss
		})
		// The default MinSigma is 5 in these units.
		if miss := math.Sqrt(squares); miss < 4 || miss > 8 {
			t.Errorf("actions are %.1f from %g", miss, best)
		}
	}
}

func TestAgentTakesOffsetsAndOutliers(t *testing.T) {
	agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
	if hit := playOneStep(t, agent, 20_000, 1e9, bySign(1000)); hit < 0.9 {
		t.Errorf("with offsets, %.2f of the actions are best", hit)
	}
	agent = startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
	playOneStep(t, agent, 2048, 0, func(hba2c.Action, float64) (float64, float64) { return 1, 0 })
	playOneStep(t, agent, 1, 1e300, bySign(-1e20))
	if hit := playOneStep(t, agent, 30_000, 0, bySign(0)); hit < 0.9 {
		t.Errorf("after an outlier, %.2f of the actions are best", hit)
	}
}

func TestAgentTakesAnOutlierInItsFirstFrame(t *testing.T) {
	for name, first := range map[string]struct{ offset, reward float64 }{"observation": {1e12, 0}, "reward": {0, -1e12}} {
		agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
		playOneStep(t, agent, 1, first.offset, bySign(first.reward))
		if hit := playOneStep(t, agent, 30_000, 0, bySign(0)); hit < 0.9 {
			t.Errorf("after a wild first %s, %.2f of the actions are best", name, hit)
		}
	}
}

func TestAgentFollowsObservationsThatMove(t *testing.T) {
	agent := startAgent(t, fourArms, hba2c.Config{}, hba2c.AgentOptions{})
	playOneStep(t, agent, 20_000, 0, bySign(0))
	if hit := playOneStep(t, agent, 150_000, 6, bySign(0)); hit < 0.85 {
		t.Errorf("ten standard deviations away, %.2f of the actions are best", hit)
	}
}

func TestAgentKeepsToTheMask(t *testing.T) {
	spec := fourArms
	spec.Masked = true
	agent, rng := startAgent(t, spec, hba2c.Config{}, hba2c.AgentOptions{}), rand.New(rand.NewPCG(5, 6))
	var action hba2c.Action
	if _, err := agent.Decide(&action, []float64{0}, nil); err == nil {
		t.Error("it acted without a mask")
	}
	best := 0
	for i := range 30_000 {
		legal := []bool{true, true, true, rng.IntN(2) == 0}
		d, err := agent.Decide(&action, []float64{0}, legal)
		if err != nil || !legal[action.Discrete[0]] {
			t.Fatalf("arm %v under %v (%v)", action.Discrete, legal, err)
		}
		report(t, agent, d, float64(action.Discrete[0]))
		if i >= 29_000 && action.Discrete[0] == 2+int(oneIf(legal[3])) {
			best++
		}
	}
	if best < 900 {
		t.Errorf("%d of 1000 actions are the best legal one", best)
	}
}

// BenchmarkAgent has 64 goroutines play CartPole as fast as they can, while the Agent learns.
func BenchmarkAgent(b *testing.B) {
	const goroutines = 64
	agent := startAgent(b, envs.CartPole().Spec(), hba2c.Config{}, hba2c.AgentOptions{})
	var players sync.WaitGroup
	for i := range goroutines {
		players.Go(func() {
			p := newAgentPlayer(agent, envs.CartPole(), rand.New(rand.NewPCG(1, uint64(i))))
			for range (b.N + i) / goroutines {
				r, err := p.step()
				if err != nil {
					b.Error(err)
				}
				_ = agent.Report(r.decision, r.reward) // one that waited long for a core is abandoned, and counted
			}
		})
	}
	players.Wait()
	b.StopTimer()
	stats, memory := agent.Stats(), new(runtime.MemStats)
	runtime.GC()
	runtime.ReadMemStats(memory)
	b.ReportMetric(float64(stats.Decisions)/b.Elapsed().Seconds(), "decisions/s")
	b.ReportMetric(float64(stats.Learned)/b.Elapsed().Seconds(), "learned/s")
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
}
