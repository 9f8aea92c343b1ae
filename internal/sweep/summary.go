package sweep

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c/internal/stats"
)

// mostRanked is how many candidates get intervals, and a place in the report.
const mostRanked = 100

// A Summary is what a sweep found. It is what --json prints.
type Summary struct {
	Out     string `json:"out"`
	Results string `json:"results"`
	Report  string `json:"report"`
	Config  string `json:"config"`

	Trials  int         `json:"trials"`
	Failed  int         `json:"failed"`
	Scales  []Scale     `json:"scales"`
	Ranking []*Standing `json:"ranking"`
	Winner  *Standing   `json:"winner"` // on its fresh seeds

	plan     *Plan
	failures []failure
}

// A Scale makes a task's returns comparable with another's: Low scores 0, and High 1.
type Scale struct {
	Env string `json:"env"`
	// Low is the IQM return of the first training episodes, or the worst trial's if that is lower.
	Low float64 `json:"low"`
	// High is the return of the best trial.
	High float64 `json:"high"`

	empty bool // no trial finished
}

// A Standing describes the trials of one candidate.
type Standing struct {
	Settings map[string]any      `json:"settings"`
	Trials   int                 `json:"trials"`
	Failed   int                 `json:"failed"`
	Solved   *int                `json:"solved"`
	Steps    float64             `json:"steps"`   // the IQM of those that finished
	Score    Estimate            `json:"score"`   // the IQM over tasks and seeds
	Returns  map[string]Estimate `json:"returns"` // the IQM on each task
	// Beaten is the probability that a run of the winner is better than a run of this.
	Beaten *Estimate `json:"winner_improves,omitempty"`

	candidate Candidate
	outcomes  [][]*Outcome // by task, then seed
	order     [5]float64   // lower is better, and each breaks the ties of the one before
}

// An Estimate is a stats.Estimate that JSON can hold.
type Estimate stats.Estimate

// MarshalJSON writes null for what is not known.
func (e Estimate) MarshalJSON() ([]byte, error) {
	values := map[string]any{"value": e.Value, "low": e.Low, "high": e.High}
	for key, x := range values {
		if math.IsNaN(x.(float64)) {
			values[key] = nil
		}
	}
	return json.Marshal(values)
}

// summarise ranks the candidates, given the outcomes in the order of the plan's trials.
func summarise(p *Plan, outcomes []*Outcome) *Summary {
	s := &Summary{plan: p, Trials: len(outcomes)}
	byTask := slices.Collect(slices.Chunk(outcomes, len(p.Seeds)))
	for task, env := range p.Envs {
		var all []*Outcome
		for i := task; i < len(byTask); i += len(p.Envs) {
			all = append(all, byTask[i]...)
		}
		s.Scales = append(s.Scales, newScale(env.Name, all))
	}
	for i, c := range p.Candidates {
		standing := s.stand(c, byTask[i*len(p.Envs):(i+1)*len(p.Envs)])
		s.Ranking, s.Failed = append(s.Ranking, standing), s.Failed+standing.Failed
	}
	slices.SortStableFunc(s.Ranking, func(a, b *Standing) int { return slices.Compare(a.order[:], b.order[:]) })
	s.Ranking = s.Ranking[:min(len(s.Ranking), mostRanked)]
	for i, standing := range s.Ranking {
		if s.estimate(standing); i > 0 {
			standing.Beaten = new(Estimate(stats.Improvement(stats.Bootstrap{}, s.Ranking[0].ranks(), standing.ranks())))
		}
	}
	return s
}

// confirm adds the outcomes of the winner's fresh seeds.
func (s *Summary) confirm(outcomes []*Outcome) {
	s.Winner = s.stand(s.Ranking[0].candidate, slices.Collect(slices.Chunk(outcomes, len(s.plan.FreshSeeds))))
	s.estimate(s.Winner)
}

func newScale(env string, outcomes []*Outcome) Scale {
	var returns, untrained []float64
	for _, o := range outcomes {
		if !o.failed() {
			returns = append(returns, o.Return)
		}
		if o.Untrained != nil {
			untrained = append(untrained, *o.Untrained)
		}
	}
	if len(returns) == 0 {
		return Scale{Env: env, empty: true}
	}
	s := Scale{Env: env, Low: slices.Min(returns), High: slices.Max(returns)}
	if len(untrained) > 0 {
		s.Low = min(s.Low, stats.IQM(untrained))
	}
	return s
}

// returns gives a failed trial the bottom of the scale, or any return that is lower still.
func (s Scale) returns(outcomes []*Outcome) []float64 {
	bottom := s.Low
	for _, o := range outcomes {
		if !o.failed() {
			bottom = min(bottom, o.Return)
		}
	}
	returns := make([]float64, len(outcomes))
	for i, o := range outcomes {
		if returns[i] = o.Return; o.failed() {
			returns[i] = bottom
		}
	}
	return returns
}

// scores is returns on the scale. Where nothing told the trials apart, to finish scores 1.
func (s Scale) scores(outcomes []*Outcome) []float64 {
	scores := s.returns(outcomes)
	for i, x := range scores {
		switch {
		case s.High > s.Low:
			scores[i] = (x - s.Low) / (s.High - s.Low)
		case outcomes[i].failed() || x < s.Low:
			scores[i] = 0
		default:
			scores[i] = 1
		}
	}
	return scores
}

func (s *Summary) scores(st *Standing) (scores [][]float64) {
	for task, outcomes := range st.outcomes {
		scores = append(scores, s.Scales[task].scores(outcomes))
	}
	return scores
}

// stand works out what ranking needs. The intervals cost more, and are left to estimate.
func (s *Summary) stand(c Candidate, outcomes [][]*Outcome) *Standing {
	st := &Standing{candidate: c, outcomes: outcomes}
	var steps []float64
	for _, o := range slices.Concat(outcomes...) {
		if st.Trials++; o.failed() {
			st.Failed++
			continue
		}
		if steps = append(steps, float64(o.Steps)); o.Solved != nil {
			if st.Solved = cmp.Or(st.Solved, new(0)); *o.Solved {
				*st.Solved++
			}
		}
	}
	if len(steps) > 0 {
		st.Steps = stats.IQM(steps)
	}
	scores := slices.Concat(s.scores(st)...)
	st.order = [...]float64{-stats.IQM(scores), float64(st.Failed), -stat.Mean(scores, nil), st.Steps, -s.area(st)}
	return st
}

// area grows with how early the trials learned. It tells apart candidates that all reach a task's ceiling.
func (s *Summary) area(st *Standing) (sum float64) {
	for task, scale := range s.Scales {
		for _, o := range st.outcomes[task] {
			if len(o.Curve) > 0 && scale.High > scale.Low {
				sum += (stat.Mean(o.Curve, nil) - scale.Low) / (scale.High - scale.Low)
			}
		}
	}
	return sum
}

func (s *Summary) estimate(st *Standing) {
	st.Settings, st.Returns = map[string]any{}, map[string]Estimate{}
	for i, key := range s.plan.Keys {
		st.Settings[key] = st.candidate.Values[i]
	}
	st.Score = Estimate(stats.StratifiedIQM(stats.Bootstrap{}, s.scores(st)...))
	for task, scale := range s.Scales {
		returns := scale.returns(st.outcomes[task])
		if allFailed(st.outcomes[task]) { // a figure would be made of nothing but the scale
			returns = nil
		}
		st.Returns[scale.Env] = Estimate(stats.StratifiedIQM(stats.Bootstrap{}, returns))
	}
}

// ranks is the returns on each task, with a failure below them all.
func (st *Standing) ranks() [][]float64 {
	ranks := make([][]float64, len(st.outcomes))
	for task, outcomes := range st.outcomes {
		for _, o := range outcomes {
			x := o.Return
			if o.failed() {
				x = math.Inf(-1)
			}
			ranks[task] = append(ranks[task], x)
		}
	}
	return ranks
}

func allFailed(outcomes []*Outcome) bool {
	return !slices.ContainsFunc(outcomes, func(o *Outcome) bool { return !o.failed() })
}

// A failure is a failed trial, for the reader.
type failure struct{ run, message string }

func (s *Summary) listFailures(batches ...*batch) {
	for _, b := range batches {
		for i, o := range b.outcomes {
			if o.failed() {
				s.failures = append(s.failures, failure{b.trials[i].Run, headline(o.Error)})
			}
		}
	}
}
