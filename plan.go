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

// fit fills the settings that depend on the task's sizes.
func (c *Config) fit(input nn.InputShape, means int) {
	if c.Actor.Sigma == 0 {
		c.Actor.Sigma = 1 / math.Sqrt(float64(max(means, 1)))
	}
	if c.Critic.Features == 0 {
		switch width := input.Width(); {
		case width <= 6:
			c.Critic.Features = 256
		case width <= 128:
			c.Critic.Features = 512
		default:
			c.Critic.Features = 1024
		}
	}
}

// horizon is T of the frame that starts at this step. Small frames learn
// soonest, and large ones end best and cost least, so they grow with the run.
func (c *Config) horizon(steps int64) int {
	if c.Horizon > 0 {
		return c.Horizon
	}
	frame := int64(learn.Tune("FR0", 1024))
	for frame < int64(learn.Tune("FRMAX", 1024)) && frame*int64(learn.Tune("FRDIV", 32)) <= steps {
		frame *= 2
	}
	return max(int(frame)/c.Lanes, 16)
}

// nextHorizon is horizon, cut short where the budget ends.
func (c *Config) nextHorizon(steps int64) int {
	lanes := int64(c.Lanes)
	return int(min(int64(c.horizon(steps)), (c.Steps-steps+lanes-1)/lanes))
}

// stepSizes is α and β of the frame that starts at this step.
func (c *Config) stepSizes(steps int64) (alpha, beta float64) {
	if c.Preset == PresetPaper {
		frame := int64(c.Lanes * c.Horizon)
		alpha, beta = learn.StepFactors(c.Schedule, max(steps-learn.PaperWarmUp, 0)/frame, max(c.Steps/frame, 1))
		return alpha * c.Actor.Alpha, beta * c.Critic.Beta
	}
	return c.Actor.Alpha * decay(steps) * (1 - float64(steps)/float64(c.Steps)), c.Critic.Beta
}

// decay is what the recipe's actor step has shrunk to, the budget aside.
func decay(steps int64) float64 { return 1 / math.Sqrt(1+float64(steps)/learn.Tune("DECAY", 1e4)) }

func (c *Config) learnerSettings(frameSteps int) learn.Settings {
	value := func(p *float64) float64 { return *cmp.Or(p, new(float64)) }
	a, v := c.Actor, c.Critic
	return learn.Settings{
		Paper: c.Preset == PresetPaper, Seed: c.Seed, Lanes: c.Lanes, FrameSteps: frameSteps, Gamma: c.Gamma,
		Hidden: a.Hidden, Sigma: a.Sigma, ActorPasses: a.Passes, ActorMinibatch: a.Minibatch, ActorLambda: value(a.Lambda),
		Clip: a.Clip, Entropy: value(a.Entropy), BoundPenalty: value(a.BoundPenalty), MaxGradNorm: a.MaxGradNorm,
		Features: v.Features, Eta: v.Eta, Radius: v.Radius, CriticPasses: v.Passes, CriticMinibatch: v.Minibatch,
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
