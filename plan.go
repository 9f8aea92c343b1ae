package hba2c

import (
	"cmp"
	"fmt"
	"math"
	"runtime"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
)

// This file holds what a resolved Config implies: automatic sizes, schedules and memory.

func (c *Config) threads() int {
	return min(cmp.Or(c.Threads, math.MaxInt), runtime.GOMAXPROCS(0))
}

// fewActions is the most continuous actions that are explored over their whole
// range. With more, that much noise adds up to flailing.
const fewActions = 4

// fit fills the settings that depend on the task's sizes.
func (c *Config) fit(input nn.InputShape, means int) {
	sigma, sigmaBonus, lambda := 1.0, 0.01, 0.9
	if means > fewActions { // noise of length 1, and a shorter trace, since each advantage is shared by many actions
		sigma, sigmaBonus, lambda = 1/math.Sqrt(float64(means)), 0, 0.85
	}
	if c.Actor.Sigma = cmp.Or(c.Actor.Sigma, sigma); c.Preset != PresetPaper {
		c.Actor.SigmaBonus, c.Actor.Lambda = cmp.Or(c.Actor.SigmaBonus, &sigmaBonus), cmp.Or(c.Actor.Lambda, &lambda)
	}
	if c.Critic.Features == 0 {
		if c.Critic.Features = 256; input.Width() > 6 {
			c.Critic.Features = 512
		}
	}
}

// horizon is T of the frame that starts at this step. Small frames learn
// soonest, and large ones end best, so they grow with the run.
func (c *Config) horizon(steps int64) int {
	const leastHorizon = 16
	frame := 512
	for _, doubling := range [...]int64{12 << 10, 64 << 10, 128 << 10} {
		if steps >= doubling {
			frame *= 2
		}
	}
	return cmp.Or(c.Horizon, max(frame/c.Lanes, leastHorizon))
}

// nextHorizon is horizon, cut short where the budget ends.
func (c *Config) nextHorizon(steps int64) int {
	lanes := int64(c.Lanes)
	return int(min(int64(c.horizon(steps)), (c.Steps-steps+lanes-1)/lanes))
}

// schedule sets the step sizes and the bonuses of a run's next frame.
func (c *Config) schedule(l *learn.Learner) {
	if l.Alpha, l.Beta = c.stepSizes(l.Steps); l.Paper {
		return
	}
	steps := float64(l.Steps)
	if l.Actor.Head.Means() == 0 { // the same step moves a softmax less than a narrowing Gaussian
		l.Alpha = c.Actor.Alpha / math.Sqrt(1+steps/2e5)
	}
	l.ActorMinibatch = cmp.Or(c.Actor.Minibatch, c.minibatch(l.Steps, l.Actor.Head.Means()))
	if c.Critic.Passes == 0 && c.Lanes*c.horizon(l.Steps) > 8*c.Critic.Features { // few weights are soon fitted
		l.CriticPasses = 2
	}
	left := 1 - steps/float64(c.Steps)
	l.Alpha, l.ScaleStep = l.Alpha*left, *c.Critic.ScaleStep*left
	l.Bonus.Entropy = float32(*c.Actor.Entropy / (1 + steps/1e5))
	// The bonus soon turns into a penalty: a wide Gaussian finds a behaviour, but
	// only a narrow one refines it for the greedy policy that will be used.
	const narrowEnough = 0.15
	if l.Bonus.Sigma = float32(*c.Actor.SigmaBonus * (6*left - 5)); l.Actor.MeanSigma() < narrowEnough {
		l.Bonus.Sigma = max(l.Bonus.Sigma, 0)
	}
	// One-hot states share nothing, so no neighbour can bring back an action given up too soon.
	oneHot := float64(len(l.Actor.Input.Categories)) / float64(l.Actor.Input.Fields())
	l.Bonus.Barrier = float32(4 * *c.Actor.Entropy * oneHot * math.Exp(-min(steps/1e5, 20)))
}

// minibatch is an eighth of the frame, but less for a wide Gaussian, which each update moves little.
func (c *Config) minibatch(steps int64, means int) int {
	size := max(c.Lanes*c.horizon(steps)/8, 64)
	if means > 0 && means <= fewActions {
		return min(size, max(128, 2*c.Lanes))
	}
	return size
}

// stepSizes is α and β at this step, before the recipe's allowance for the budget.
func (c *Config) stepSizes(steps int64) (alpha, beta float64) {
	if c.Preset == PresetPaper {
		frame := int64(c.Lanes * c.Horizon)
		alpha, beta = learn.StepFactors(c.Schedule, max(steps-learn.PaperWarmUp, 0)/frame, max(c.Steps/frame, 1))
		return alpha * c.Actor.Alpha, beta * c.Critic.Beta
	}
	return c.Actor.Alpha / math.Sqrt(1+float64(steps)/1e4), c.Critic.Beta
}

func (c *Config) learnerSettings(frameSteps int) learn.Settings {
	value := func(p *float64) float64 { return *cmp.Or(p, new(float64)) }
	a, v := c.Actor, c.Critic
	return learn.Settings{
		Paper: c.Preset == PresetPaper, Seed: c.Seed, Lanes: c.Lanes, FrameSteps: frameSteps, Gamma: c.Gamma,
		Hidden: a.Hidden, Sigma: a.Sigma, ActorPasses: a.Passes, ActorMinibatch: a.Minibatch, ActorLambda: value(a.Lambda),
		Clip: a.Clip, MaxGradNorm: a.MaxGradNorm,
		Bonus:    learn.Bonus{Entropy: float32(value(a.Entropy)), BoundPenalty: float32(value(a.BoundPenalty))},
		Features: v.Features, Eta: v.Eta, Radius: v.Radius, CriticPasses: cmp.Or(v.Passes, 4), CriticMinibatch: v.Minibatch,
		CriticLambda: value(v.Lambda), ScaleStep: value(v.ScaleStep),
	}
}

// checkMemory refuses a run that is too large, before any of it is allocated.
func (c *Config) checkMemory(actor nn.Shape, frameSteps float64) error {
	features, fields := float64(kernel.Pad(c.Critic.Features)), float64(actor.Input.Fields())
	var weights, activations float64
	widths := actor.Widths()
	for i, out := range widths[1:] {
		weights += float64(kernel.Pad(widths[i])) * float64(kernel.Pad(out))
		activations += float64(kernel.Pad(out))
	}
	// Bytes, with every copy counted: gradients, moments, the best policy, a checkpoint being written.
	parts := []struct {
		bytes    float64
		key, fix string
	}{
		{frameSteps * (2*(4*features+12*fields) + 5*float64(actor.Outputs) + 64), "lanes", "lower lanes, horizon or critic.features"},
		{4*24*weights + 4*256*activations*float64(c.threads()), "actor.hidden", "use narrower layers"},
		{4 * 4 * features * float64(kernel.Pad(actor.Input.Width())), "critic.features", "use fewer features"},
	}
	total, largest := 0.0, parts[0]
	for _, part := range parts {
		if total += part.bytes; part.bytes > largest.bytes {
			largest = part
		}
	}
	const gb = 1 << 30
	if total > c.MemoryLimitGB*gb || frameSteps > math.MaxInt32/2 {
		return &SettingError{largest.key, fmt.Sprintf(
			"the run would need about %.3g GB of memory, and memory_limit_gb is %g: %s", total/gb, c.MemoryLimitGB, largest.fix)}
	}
	return nil
}
