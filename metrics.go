package hba2c

import "time"

// A Recorder watches a run. Its methods are called between frames, from the
// goroutine that called Run, and an error from either stops the run.
type Recorder interface {
	// Record is given each row of metrics. Rows are scheduled by steps, and
	// grow further apart, so that a billion steps make a few thousand.
	Record(m Metrics) error
	// Frame is called before the first frame and after each, once any row has been
	// recorded. It may call the Trainer's Steps, Best and WriteCheckpoint.
	Frame(t *Trainer) error
}

// Metrics is one row of a run's history. A value that was not measured since
// the row before is NaN. The tags are the columns' names, which are those of
// Stable-Baselines3 where it has one.
type Metrics struct {
	Steps int64 `metric:"time/total_timesteps"`

	// Means over the training episodes that ended since the row before.
	EpisodeReturn float64 `metric:"rollout/ep_rew_mean"`
	EpisodeLength float64 `metric:"rollout/ep_len_mean"`
	// The extremes of one step's reward over the whole run.
	RewardMin float64 `metric:"rollout/reward_min"`
	RewardMax float64 `metric:"rollout/reward_max"`
	// The share of continuous actions whose mean is at or beyond a bound.
	AtBound float64 `metric:"rollout/at_bound_fraction"`

	// Greedy means, on the rows of frames that were evaluated.
	EvalReturn float64 `metric:"eval/mean_reward"`
	EvalLength float64 `metric:"eval/mean_ep_length"`

	// Means over the updates since the row before, then values as they stand.
	CriticError       float64 `metric:"train/value_loss"` // mean (target − V)², before the update
	ExplainedVariance float64 `metric:"train/explained_variance"`
	EntropyLoss       float64 `metric:"train/entropy_loss"` // minus the policy's entropy
	Sigma             float64 `metric:"train/std"`          // the Gaussian's mean standard deviation
	KL                float64 `metric:"train/approx_kl"`
	ClipFraction      float64 `metric:"train/clip_fraction"`
	ActorStep         float64 `metric:"train/learning_rate"`
	CriticStep        float64 `metric:"critic/beta"`
	WeightNorm        float64 `metric:"critic/w_norm"`
	MomentumNorm      float64 `metric:"critic/n_norm"`
	Projections       int64   `metric:"critic/projections"` // by (12b), over the whole run

	// Evaluation and recording are left out of both.
	TrainSeconds   float64 `metric:"time/train_seconds"`
	StepsPerSecond float64 `metric:"time/fps"`
}

// A Result is what a run leaves.
type Result struct {
	// Policy is the best by evaluation. A run that failed or was cancelled
	// still has one.
	Policy *Policy
	// Evaluation is of episodes that played no part in choosing Policy. It is
	// zero if the run failed or was cancelled.
	Evaluation Evaluation
	// Solved refers to the target, or else to the task's threshold. It is nil
	// without either.
	Solved *bool
	// Steps and TrainTime include what came before a resume. TrainTime leaves
	// out evaluation and recording.
	Steps     int64
	TrainTime time.Duration
}

// An Evaluation holds undiscounted returns in the task's own units.
type Evaluation struct {
	Episodes       int
	Return         float64 // the mean, with greedy actions
	ReturnStd      float64 // the standard deviation over those episodes
	Length         float64 // their mean length
	SampledReturn  float64 // the mean, with actions drawn as in training
	CappedEpisodes int     // greedy episodes that the step cap cut short
}
