package learn

import (
	"errors"
	"fmt"
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/nn"
	"github.com/hba2c/hba2c/internal/pool"
	"github.com/hba2c/hba2c/internal/stream"
)

// ErrDiverged is the failure of an update whose numbers are no longer finite.
var ErrDiverged = errors.New("training diverged")

// PaperWarmUp is how many steps the paper preset spends on finding the scale of
// the observations. It is then frozen, as Algorithm 1 has fixed features.
const PaperWarmUp = 1024

// Settings are a Learner's, as hba2c.Config describes them.
type Settings struct {
	Paper      bool
	Seed       int64
	Lanes      int
	FrameSteps int // the most in a frame
	Gamma      float64

	Hidden                                []int
	Sigma, ActorLambda, Clip, MaxGradNorm float64

	Features, CriticMinibatch int
	Eta, Radius, CriticLambda float64

	// These apply to the next frame, and their schedules are the caller's.
	Alpha, Beta, ScaleStep                    float64
	ActorPasses, ActorMinibatch, CriticPasses int
	Bonus                                     Bonus
}

// A Learner holds all that is learned.
type Learner struct {
	Settings
	Actor      *Actor
	Normaliser *Normaliser
	Critic     *Critic
	Steps      int64 // in all the frames so far
	Stats      Stats

	statistics statistics
	features   *features
	paper      *Paper // or else the recipe's two:
	criticFit  *criticFit
	actorFit   *actorFit

	threads   *pool.Pool
	rng       *stream.Stream
	frame     *Frame
	order     []int32
	lastGood  []float32 // the actor before the update in hand
	scratch   [1]float32
	encodeJob pool.Job
}

// New returns an untrained Learner.
func New(s Settings, normaliser *Normaliser, head *Head, threads *pool.Pool) *Learner {
	input := normaliser.Shape()
	l := &Learner{
		Settings: s, Actor: &Actor{nn.New(head.Shape(input, s.Hidden)), head}, Normaliser: normaliser,
		Critic: NewCritic(s.Features), statistics: newStatistics(input.Dense),
		threads: threads, rng: stream.New(s.Seed, "shuffle", 0), order: make([]int32, s.FrameSteps),
	}
	l.Actor.SetSigma(s.Sigma)
	l.Actor.Randomize(stream.New(s.Seed, "actor", 0).Rand)
	l.lastGood = make([]float32, len(l.Actor.Params))
	l.Critic.Eta, l.Critic.Radius = s.Eta, s.Radius
	l.encodeJob = l.encodeRows

	// The recipe mixes bandwidths, from nearly linear to fine, so that no task needs its own.
	bandwidth := func(j int) float64 {
		return 0.25 * math.Pow(32, (float64(j)+0.5)/float64(s.Features)) / math.Sqrt(float64(input.Fields()))
	}
	if s.Paper {
		bandwidth = func(int) float64 { return 1 }
	}
	l.features = newFeatures(input, s.Features, 2*s.FrameSteps, bandwidth, stream.New(s.Seed, "features", 0).Rand, threads)
	if s.Paper {
		l.paper = NewPaper(l.Actor, l.Critic, s.FrameSteps)
		l.paper.Gamma, l.paper.Lanes, l.paper.Stats = s.Gamma, s.Lanes, &l.Stats
	} else {
		l.criticFit, l.actorFit = newCriticFit(l), newActorFit(l)
	}
	return l
}

// NewFrame makes a frame that the Learner can take.
func (l *Learner) NewFrame() *Frame {
	f := NewFrame(l.Actor, l.Features, l.FrameSteps)
	// Mapping the first frames' pages is set-up. It would weigh on the timing of the shortest runs.
	clear(f.Features.Data[:min(len(f.Features.Data), 1<<18)])
	return f
}

// Learn updates the critic and then the actor from a frame. After ErrDiverged
// the actor is as it was before, and the Learner must not learn again.
func (l *Learner) Learn(f *Frame) error {
	copy(l.lastGood, l.Actor.Params)
	switch {
	case !l.Paper:
		l.followRecipe(f)
	case l.Steps < PaperWarmUp:
		l.statistics.commit(l.Normaliser, f)
	default:
		l.followPaper(f)
	}
	if part := l.brokenPart(); part != "" {
		l.Actor.SetParams(l.lastGood)
		return fmt.Errorf("%w at step %d: %s", ErrDiverged, l.Steps+int64(f.Steps), part)
	}
	l.Steps += int64(f.Steps)
	return nil
}

func (l *Learner) followRecipe(f *Frame) {
	// The first policy ignores its input, so the first frame can be normalised
	// by its own statistics. Later ones keep those that they were played with.
	if l.Steps == 0 {
		l.statistics.commit(l.Normaliser, f)
	}
	l.prepare(f)
	l.criticFit.update(f)
	l.actorFit.update(f, l.criticFit.values, l.criticFit.baseline)
	if l.Steps > 0 {
		l.statistics.commit(l.Normaliser, f)
	}
}

func (l *Learner) followPaper(f *Frame) {
	l.prepare(f)
	l.paper.Alpha, l.Critic.Beta = l.Alpha, l.Beta
	l.paper.Update(f)
	if l.Steps%PaperWarmUp < int64(f.Steps) { // now and then, for Influence
		l.features.measure(l.Critic.W, l.features.rows[:f.Steps], l.paper.TDErrors)
	}
}

// brokenPart says what is no longer finite, if anything.
func (l *Learner) brokenPart() string {
	switch {
	case !finite(l.Critic.Norm(l.Critic.W) + l.Critic.Norm(l.Critic.Momentum)):
		return "the critic's weights are not finite; lower critic.beta or critic.radius, or look for huge rewards"
	case !(norm(l.Actor.Params, &l.scratch) < LargestWeight):
		return "the actor's weights are not finite; lower actor.alpha"
	}
	return ""
}

// encodeRowsPerTask is the size of a task of encodeRows.
const encodeRowsPerTask = 256

// prepare fills the frame's Input and Features.
func (l *Learner) prepare(f *Frame) {
	l.frame = f
	l.threads.Run(pieces(f.Rows, encodeRowsPerTask), l.encodeJob)
	l.features.fill(f)
	copy(l.order, l.features.rows[:f.Steps])
}

func (l *Learner) encodeRows(task, _ int) {
	f := l.frame
	for _, row := range piece(l.features.rows[:f.Rows], task, pieces(f.Rows, encodeRowsPerTask)) {
		l.Normaliser.Encode(&f.Input, int(row), f.ObsRow(int(row)))
	}
}

// shuffled returns the frame's steps in a new order, always in the same slice.
func (l *Learner) shuffled() []int32 {
	order := l.order[:l.frame.Steps]
	l.rng.Shuffle32(order)
	return order
}

// Value is the critic's estimate for a valid raw observation.
func (l *Learner) Value(obs []float64) float64 {
	f := NewFrame(l.Actor, l.Features, 1)
	f.Rows = 1
	copy(f.Obs, obs)
	l.prepare(f)
	kernel.Dots(kernel.Matrix{Data: l.scratch[:], Stride: 1}, f.Features, 1, l.Critic.W)
	if l.Paper {
		return float64(l.scratch[0])
	}
	return float64(l.scratch[0]) + l.criticFit.baseline/(1-l.Gamma)
}
