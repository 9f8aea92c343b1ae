package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Finding says in plain words what looks wrong with a run.
type Finding struct {
	Run      string `json:"run"`
	Title    string `json:"title"`
	Evidence string `json:"evidence"`
	Advice   string `json:"advice"`
}

// fewestRows is the least history in which a trend means anything.
const fewestRows = 8

// diagnose finds nothing in a run that reached its goal: a policy that has
// solved its task may well be certain, sit at a bound, or leave its critic
// nothing to explain.
func diagnose(r *Run) (findings []Finding) {
	if len(r.rows) == 0 || r.reachedGoal() {
		return nil
	}
	checks := []func(*Run) *Finding{entropyCollapsed, criticExplainsNothing, stuckAtBound, noProgress}
	if noReward(r) != nil { // which explains all the rest
		checks = []func(*Run) *Finding{noReward}
	} else if len(r.rows) < fewestRows {
		return nil
	}
	for _, check := range checks {
		if f := check(r); f != nil {
			f.Run = r.dir
			findings = append(findings, *f)
		}
	}
	return findings
}

// lately is a column's median over the last third of the rows, or NaN.
func (r *Run) lately(c column) float64 {
	values := measured(r.rows[len(r.rows)*2/3:], c)
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// noReward allows a constant reward if episodes differ in length, as CartPole's do.
func noReward(r *Run) *Finding {
	reward, lengths := r.last().RewardMax, measured(r.rows, episodeLength)
	if r.last().RewardMin != reward || reward != 0 && len(lengths) > 0 && slices.Min(lengths) != slices.Max(lengths) {
		return nil
	}
	evidence := fmt.Sprintf("Every step paid %g", reward)
	switch {
	case reward == 0:
	case len(r.rows) < 2 && len(lengths) > 0: // one mean says nothing of the spread
		return nil
	case len(lengths) == 0:
		evidence += ", and no episode ended"
	default:
		evidence += fmt.Sprintf(", and every episode took %g steps", lengths[0])
	}
	return &Finding{
		Title:    "No reward was ever seen.",
		Evidence: evidence + ", so nothing tells a good action from a bad one.",
		Advice:   "Check that the task returns its reward. If the goal is too far to be met by chance, reward progress towards it, start some episodes near it, or allow longer episodes.",
	}
}

func entropyCollapsed(r *Run) *Finding {
	const leastSigma, leastEntropy = 0.02, 0.03
	f := &Finding{
		Title:  "The policy's entropy has collapsed.",
		Advice: "It has stopped exploring, which is harmless only if the return is already as good as it can be. Otherwise lower actor.alpha, or raise actor.entropy (discrete actions) or actor.sigma (continuous ones).",
	}
	// With any continuous action the entropy has no floor, so σ is the measure.
	switch spread, nats := r.lately(sigma), r.lately(entropy); {
	case spread < leastSigma:
		f.Evidence = fmt.Sprintf("The noise on its actions is down to %.2g%% of their half range.", 100*spread)
	case math.IsNaN(spread) && nats < leastEntropy:
		f.Evidence = fmt.Sprintf("It is down to %.2g nats, where a coin toss has 0.69.", math.Abs(nats))
	default:
		return nil
	}
	return f
}

func criticExplainsNothing(r *Run) *Finding {
	share := r.lately(explained)
	if !(share < 0.05) {
		return nil
	}
	f := &Finding{
		Title:    "The critic explains nothing.",
		Evidence: fmt.Sprintf("Lately it accounts for %.0f%% of the variance of its targets.", 100*max(share, 0)),
		Advice:   "Either the observation does not say what the return depends on, the reward is mostly noise, or the critic cannot fit it: try more critic.features, or another critic.beta.",
	}
	if projections := r.last().Projections - r.rows[len(r.rows)*2/3].Projections; projections > 0 {
		f.Advice = "Its weights keep being projected back into their ball: raise critic.radius, or lower critic.beta if its error is growing."
	}
	return f
}

func stuckAtBound(r *Run) *Finding {
	share := r.lately(atBound)
	if !(share > 0.95) {
		return nil
	}
	return &Finding{
		Title:    "The actions are stuck at a bound.",
		Evidence: fmt.Sprintf("Lately %.0f%% of them are at the edge of their range, or beyond it.", 100*share),
		Advice:   "If the best action is not an extreme one, lower actor.alpha or raise actor.bound_penalty. If it is, the range may be too narrow.",
	}
}

// noProgress compares the end of the run with its first episodes, allowing for
// how much the rows vary.
func noProgress(r *Run) *Finding {
	returns := measured(r.rows, episodeReturn)
	if len(returns) < fewestRows {
		return nil
	}
	late, spread := stat.MeanStdDev(returns[len(returns)*2/3:], nil)
	if late > returns[0]+spread {
		return nil
	}
	return &Finding{
		Title:    "The return has not improved.",
		Evidence: fmt.Sprintf("Training episodes earned %.4g at first, and %.4g lately.", returns[0], late),
		Advice:   "Unless the first policy was already good, give it more steps, lower actor.alpha, or put the task through the check command.",
	}
}
