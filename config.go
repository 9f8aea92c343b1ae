package hba2c

// The presets.
const (
	PresetDefault = "default" // the recipe of docs/algorithm.md
	PresetPaper   = "paper"   // Algorithm 1 to the letter
)

// Config holds every setting of a run. A zero field takes its preset's value,
// so the zero Config is the default. Where zero is itself a choice the field is
// a pointer: write Entropy: new(0.0).
//
// The tags give each setting's key in config.toml, its range and its meaning.
// One marked only applies to that preset alone, and one marked fitted has no
// default until the task is known.
type Config struct {
	Preset            string   `key:"preset" oneof:"default,paper" help:"The default recipe, or Algorithm 1 to the letter."`
	Steps             int64    `key:"steps" range:"[1,1e15]" help:"The budget of environment steps."`
	Target            *float64 `key:"target" range:"(-inf,inf)" help:"Stop once the greedy mean return over eval_episodes fresh episodes reaches this."`
	Seed              int64    `key:"seed" range:"[0,inf)" help:"Equal seeds give equal policies on one machine."`
	Threads           int      `key:"threads" range:"[0,1024]" help:"The most threads to use; 0 is one for each core. It never changes the result."`
	Gamma             float64  `key:"gamma" range:"(0,1)" help:"The discount γ."`
	Lanes             int      `key:"lanes" range:"[1,65536]" help:"Copies of the environment that run side by side."`
	Horizon           int      `key:"horizon" range:"[0,1e6]" help:"T, the steps of each lane in a frame; 0 lets frames grow with the run."`
	Schedule          string   `key:"schedule" oneof:"constant,corollary,two-timescale" only:"paper" help:"How α and β follow from actor.alpha and critic.beta: as they are, divided by √K (Corollary 1), or divided by (1+k)^0.6 and (1+k)^0.4."`
	EvalEvery         int64    `key:"eval_every" range:"[0,1e15]" help:"Steps between evaluations; 0 spaces them by what they cost."`
	EvalEpisodes      int      `key:"eval_episodes" range:"[1,1e6]" help:"Episodes behind a check of the target, and behind the reported return."`
	EvalStepCap       int      `key:"eval_step_cap" range:"[1,1e9]" help:"Where evaluation cuts an episode of a task that has no time limit."`
	CheckpointSeconds float64  `key:"checkpoint_seconds" range:"(0,1e9]" help:"Seconds between the command's checkpoints."`
	MemoryLimitGB     float64  `key:"memory_limit_gb" range:"(0,1e5]" help:"A run that would need more memory than this is refused."`

	Actor  ActorConfig  `key:"actor"`
	Critic CriticConfig `key:"critic"`
}

// ActorConfig holds the settings of the policy and of its update.
type ActorConfig struct {
	Hidden       []int    `key:"hidden" range:"[1,16384]" fitted:"" help:"Widths of the tanh layers; an empty list is a linear policy. Unless set, two layers of 32 for up to six inputs and outputs, of 128 for more than four continuous actions and under 48 inputs, and else of 64."`
	Alpha        float64  `key:"alpha" range:"(0,1e6]" fitted:"" help:"The step α of (14), or in the default recipe Adam's first step. Unless set, 0.003, or 0.005 and 0.002 where the recipe chose layers of 32 and 128."`
	Sigma        float64  `key:"sigma" range:"[0,2.7]" help:"The Gaussian's first standard deviation, in half ranges of the action; 0 is 1 for up to four actions, and 1/√(action size) for more."`
	Passes       int      `key:"passes" range:"[0,1000]" only:"default" help:"Passes over each frame; 0 is 4, or 6 over the largest frames for more than four continuous actions and under 48 inputs."`
	Minibatch    int      `key:"minibatch" range:"[0,1e9]" only:"default" help:"Steps behind each update; 0 chooses by the frame and the action."`
	Lambda       *float64 `key:"lambda" range:"[0,1]" only:"default" help:"λ of the advantages (GAE); unless set, 0.9, or 0.85 for more than four continuous actions."`
	Clip         float64  `key:"clip" range:"(0,1e6]" only:"default" fitted:"" help:"How far the probability ratio may leave 1 before its gradient is dropped. Unless set, 0.2, or 0.3 for one to four continuous actions with over six inputs."`
	Entropy      *float64 `key:"entropy" range:"[0,100]" only:"default" help:"First weight of the entropy bonus of discrete actions."`
	SigmaBonus   *float64 `key:"sigma_bonus" range:"[0,100]" only:"default" help:"First weight of the entropy bonus of continuous actions; it falls to −5 times that over the budget. Unless set, 0.01, or 0 for more than four."`
	BoundPenalty *float64 `key:"bound_penalty" range:"[0,100]" only:"default" help:"Weight of the penalty on a mean beyond the action's bounds."`
	MaxGradNorm  float64  `key:"max_grad_norm" range:"(0,1e9]" only:"default" help:"A longer gradient is scaled back to this norm."`
}

// CriticConfig holds the settings of the heavy-ball critic.
type CriticConfig struct {
	Eta       float64  `key:"eta" range:"(0,1]" help:"The momentum factor η₁ of (12a); 1 is no momentum."`
	Beta      float64  `key:"beta" range:"[0,1e9]" help:"The step β of (12b); in the default recipe 0 is half the measured stability limit."`
	Radius    float64  `key:"radius" range:"[0,1e30]" help:"The radius R_w of (12b); in the default recipe 0 is 20 max|r|/(1 − γ)."`
	Features  int      `key:"features" range:"[0,65536]" help:"The length of φ, in random Fourier features; 0 chooses by the observation's size."`
	Passes    int      `key:"passes" range:"[0,1000]" only:"default" help:"Passes over each frame; 0 is 4, or fewer for many inputs and over a frame that is large for the features."`
	Minibatch int      `key:"minibatch" range:"[1,1e9]" only:"default" help:"Steps behind each semi-gradient."`
	Lambda    *float64 `key:"lambda" range:"[0,1]" only:"default" help:"λ of the targets; unless set, 0.95, or 0.8 for one to four continuous actions with over six inputs."`
	ScaleStep *float64 `key:"scale_step" range:"[0,1]" only:"default" help:"Adam's first step on the log scale of each observation entry; 0 keeps the features fixed."`
}

// defaults returns the values of a preset, given its schedule.
func defaults(preset, schedule string) Config {
	c := Config{
		Preset: PresetDefault, Steps: 1e6, Gamma: 0.99, Lanes: 16,
		EvalEpisodes: 100, EvalStepCap: 10_000, CheckpointSeconds: 30, MemoryLimitGB: 8,
		Actor:  ActorConfig{Entropy: new(0.03), BoundPenalty: new(0.1), MaxGradNorm: 0.5},
		Critic: CriticConfig{Eta: 0.25, Minibatch: 64, ScaleStep: new(0.08)},
	}
	if preset != PresetPaper {
		return c
	}
	c.Preset, c.Schedule, c.Lanes, c.Horizon = PresetPaper, "constant", 1, 4
	c.Actor = ActorConfig{Hidden: []int{32, 32}, Alpha: 0.01, Sigma: 0.5}
	c.Critic = CriticConfig{Eta: 0.5, Beta: 1, Radius: 1e4, Features: 256}
	switch schedule {
	case "corollary": // the constant steps, at a budget of 100,000
		c.Actor.Alpha, c.Critic.Beta = 1.6, 160
	case "two-timescale":
		c.Actor.Alpha, c.Critic.Beta = 0.5, 8
	}
	return c
}
