// Package animation films a policy playing one episode, as a GIF.
package animation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// maxSteps is where the film of a longer episode stops.
const maxSteps = 1000

// A Clip is the film of a greedy episode.
type Clip struct {
	GIF    []byte
	Steps  int
	Return float64
	Cut    bool // the episode went on
}

func (c Clip) String() string {
	if c.Cut {
		return fmt.Sprintf("the first %d steps of a greedy episode, which earn %.5g", c.Steps, c.Return)
	}
	return fmt.Sprintf("a greedy episode of %d steps, with a return of %.5g", c.Steps, c.Return)
}

// Record plays an episode that the seed chooses. The caller closes env.
func Record(ctx context.Context, policy *hba2c.Policy, env hba2c.Env, seed int64) (clip Clip, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the task panicked: %v", cause)
		}
	}()
	renderer, ok := env.(hba2c.Renderer)
	if !ok {
		return clip, errors.New("the task cannot draw itself: it has no Render method")
	}
	spec, err := hba2c.SpecOf(env)
	if err != nil {
		return clip, err
	}
	if err := policy.Spec().Fits(spec); err != nil {
		return clip, fmt.Errorf("the policy was trained on other spaces than the task's: %w", err)
	}
	p := player{policy: policy, env: env, obs: make([]float64, spec.ObservationSize()), legal: make([]bool, spec.MaskSize())}
	if err := env.Reset(rand.New(rand.NewPCG(uint64(seed), 0)), p.obs); err != nil {
		return clip, err
	}
	film := newFilm()
	for over := false; ; {
		clip.Cut = !over && clip.Steps == maxSteps
		if last := over || clip.Cut; last || film.wants(clip.Steps) {
			if err := film.shoot(renderer); err != nil {
				return clip, err
			}
			if last {
				clip.GIF, err = film.encode()
				return clip, err
			}
		}
		reward, end, err := p.step()
		if err = errors.Join(err, ctx.Err()); err != nil {
			return clip, err
		}
		clip.Steps++
		clip.Return += reward
		over = end != hba2c.Running || clip.Steps == spec.TimeLimit
	}
}

type player struct {
	policy *hba2c.Policy
	env    hba2c.Env
	obs    []float64
	legal  []bool
	action hba2c.Action
}

func (p *player) step() (float64, hba2c.End, error) {
	var legal []bool
	if masker, ok := p.env.(hba2c.Masker); ok {
		legal = p.legal
		for i := range legal {
			legal[i] = true
		}
		masker.ActionMask(legal)
	}
	if err := p.policy.ActMasked(&p.action, p.obs, legal); err != nil {
		return 0, 0, err
	}
	return p.env.Step(p.action, p.obs)
}
