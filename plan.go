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

const (
	// fewActions is the most continuous actions that are explored over their whole
	// range. With more, that much noise adds up to flailing.
	fewActions = 4
	// fewInputs is the most inputs that a small actor and critic serve as well as large ones.
	fewInputs = 6
	// manyInputs is where a closer fit to a frame begins to learn its noise.
	manyInputs = 48
)

// fitsClosely reports whether the task gains from a large actor, and from more passes.
func fitsClosely(input nn.InputShape, means int) bool {
	return means > fewActions && input.Width() < manyInputs
}

// exploresWidely reports whether a wide Gaussian must find its way among many inputs.
// An update moves such a policy little, and its noise swamps long returns.
func exploresWidely(input nn.InputShape, means int) bool {
	return means > 0 && means <= fewActions && input.Width() > fewInputs
}

// fit fills the settings that depend on the task's sizes.
func (c *Config) fit(input nn.InputShape, head *learn.Head) {
	if c.Preset == PresetPaper {
		return
	}
	a, means := &c.Actor, head.Means()
	if a.Hidden == nil { // a step of Adam moves a wider layer more
		switch {
		case fitsClosely(input, means):
			a.Hidden, a.Alpha = []int{128, 128}, cmp.Or(a.Alpha, 0.002)
		case input.Width() <= fewInputs && head.Logits()+means <= fewInputs:
			a.Hidden, a.Alpha = []int{32, 32}, cmp.Or(a.Alpha, 0.005)
		default:
			a.Hidden = []int{64, 64}
		}
	}
	features, sigma, sigmaBonus, lambda := 512, 1.0, 0.01, 0.9
	clip, criticLambda := 0.2, 0.95
	if exploresWidely(input, means) {
		clip, criticLambda = 0.3, 0.8
	}
	if input.Width() <= fewInputs {
		features = 256
	}
	if means > fewActions { // noise of length 1, and a shorter trace, since each advantage is shared by many actions
		sigma, sigmaBonus, lambda = 1/math.Sqrt(float64(means)), 0, 0.85
	}
	c.Critic.Features, c.Critic.Lambda = cmp.Or(c.Critic.Features, features), cmp.Or(c.Critic.Lambda, &criticLambda)
	a.Alpha, a.Sigma, a.Clip = cmp.Or(a.Alpha, 0.003), cmp.Or(a.Sigma, sigma), cmp.Or(a.Clip, clip)
	a.SigmaBonus, a.Lambda = cmp.Or(a.SigmaBonus, &sigmaBonus), cmp.Or(a.Lambda, &lambda)
}

// The ages at which frames double in size.
const firstDoubling, secondDoubling, lastDoubling = 12 << 10, 64 << 10, 128 << 10

// frameAge is the step that a run's next frame is sized for. It is the run's own,
// unless small frames would be mostly noise, and settle a poor gait for good.
func frameAge(l *learn.Learner) int64 {
	if input, means := l.Actor.Input, l.Actor.Head.Means(); exploresWidely(input, means) || fitsClosely(input, means) {
		return max(l.Steps, secondDoubling)
	}
	return l.Steps
}

// horizon is T of a frame at this age. Small frames learn soonest, and large
// ones end best, so they grow with the run.
func (c *Config) horizon(age int64) int {
	const leastHorizon = 16
	frame := 512
	for _, doubling := range [...]int64{firstDoubling, secondDoubling, lastDoubling} {
		if age >= doubling {
			frame *= 2
		}
	}
	return cmp.Or(c.Horizon, max(frame/c.Lanes, leastHorizon))
}

// nextHorizon is horizon, cut short where the budget ends.
func (c *Config) nextHorizon(l *learn.Learner) int {
	lanes := int64(c.Lanes)
	return int(min(int64(c.horizon(frameAge(l))), (c.Steps-l.Steps+lanes-1)/lanes))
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
	c.sizeUpdates(l, frameAge(l))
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

// sizeUpdates sets how much work the recipe does on a frame at this age.
func (c *Config) sizeUpdates(l *learn.Learner, age int64) {
	horizon, means := c.horizon(age), l.Actor.Head.Means()
	frame := c.Lanes * horizon
	minibatch, actorPasses, criticPasses := max(frame/8, 64), 4, 4
	switch {
	case fitsClosely(l.Actor.Input, means) && age >= lastDoubling:
		actorPasses = 6
	case exploresWidely(l.Actor.Input, means):
		minibatch = min(minibatch, max(128, 2*c.Lanes))
	}
	// Few weights are soon fitted, but a pass carries value back only as far as the frame is long.
	switch ample := frame > 8*c.Critic.Features; {
	case ample && horizon >= 64:
		criticPasses = 1
	case ample || l.Actor.Input.Fields() >= manyInputs:
		criticPasses = 2
	}
	l.ActorMinibatch = cmp.Or(c.Actor.Minibatch, minibatch)
	l.ActorPasses, l.CriticPasses = cmp.Or(c.Actor.Passes, actorPasses), cmp.Or(c.Critic.Passes, criticPasses)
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
		Hidden: a.Hidden, Sigma: a.Sigma, ActorLambda: value(a.Lambda),
		Clip: a.Clip, MaxGradNorm: a.MaxGradNorm,
		Bonus:    learn.Bonus{Entropy: float32(value(a.Entropy)), BoundPenalty: float32(value(a.BoundPenalty))},
		Features: v.Features, Eta: v.Eta, Radius: v.Radius, CriticMinibatch: v.Minibatch,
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
