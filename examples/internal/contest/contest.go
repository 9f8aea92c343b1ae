// Package contest compares a trained policy with a tuned rule of thumb.
package contest

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// A Controller sets the action for an observation, as a Policy's Act does.
type Controller func(a *hba2c.Action, obs []float64) error

// A Rule is a rule of thumb with one choice of its settings.
type Rule interface {
	// Start returns its controller for one episode.
	Start() Controller
}

// A Result holds mean costs for an episode, over the same unseen episodes.
type Result struct {
	Rule                 Rule // the best of the candidates
	RuleCost, PolicyCost float64
}

// Saving is the share of the rule's cost that the policy saves.
func (r Result) Saving() float64 { return 1 - r.PolicyCost/r.RuleCost }

// A series is a number of episodes that are the same for every controller.
type series struct{ seed, episodes uint64 }

var tuning, unseen = series{1, 50}, series{2, 500}

// Run trains a policy with the default settings, picks the best of the rules,
// and plays both on episodes that neither has met. Rewards are minus costs.
func Run[E hba2c.Env](ctx context.Context, newEnv func() E, rules []Rule) (result Result, err error) {
	policy, err := hba2c.Train(ctx, newEnv, hba2c.Config{})
	if err != nil {
		return result, err
	}
	least := math.Inf(1)
	for _, rule := range rules {
		cost, err := tuning.meanCost(newEnv(), rule.Start)
		if err != nil {
			return result, err
		}
		if cost < least {
			least, result.Rule = cost, rule
		}
	}
	var ruleErr error
	result.RuleCost, ruleErr = unseen.meanCost(newEnv(), result.Rule.Start)
	result.PolicyCost, err = unseen.meanCost(newEnv(), func() Controller { return policy.Act })
	return result, errors.Join(ruleErr, err)
}

// meanCost takes a task whose episodes all last until its time limit.
func (s series) meanCost(env hba2c.Env, start func() Controller) (float64, error) {
	spec := env.Spec()
	obs, action, total := make([]float64, spec.ObservationSize()), spec.NewAction(), 0.0
	for episode := range s.episodes {
		if err := env.Reset(rand.New(rand.NewPCG(s.seed, episode)), obs); err != nil {
			return 0, err
		}
		control := start()
		for range spec.TimeLimit {
			if err := control(&action, obs); err != nil {
				return 0, err
			}
			reward, _, err := env.Step(action, obs)
			if err != nil {
				return 0, err
			}
			total -= reward
		}
	}
	return total / float64(s.episodes), nil
}
