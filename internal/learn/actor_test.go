package learn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hba2c/hba2c/internal/kernel"
	"github.com/hba2c/hba2c/internal/pool"
)

// randomProblem makes a Learner of random odd sizes, and a frame that it played.
func randomProblem(rng *rand.Rand) (*Learner, *Frame) {
	head := &Head{Bounded: make([]bool, rng.IntN(4)), Masked: rng.IntN(2) == 0}
	for i := range head.Bounded {
		head.Bounded[i] = rng.IntN(2) == 0
	}
	for len(head.Choices)+head.Means() == 0 || rng.IntN(2) == 0 {
		head.Choices = append(head.Choices, 2+rng.IntN(12))
	}
	s := testSettings(1 + rng.IntN(90))
	s.Seed, s.Features, s.Hidden = rng.Int64(), 1+rng.IntN(70), make([]int, rng.IntN(4))
	for i := range s.Hidden {
		s.Hidden[i] = 1 + rng.IntN(40)
	}
	dense := rng.IntN(7)
	var categories []Category
	for dense+len(categories) == 0 || rng.IntN(3) == 0 {
		categories = append(categories, Category{At: dense + len(categories), Count: 1 + rng.IntN(20), First: -3})
	}
	l := newTestLearner(s, dense, categories, head, 1)
	packed := l.Actor.Pack(l.Actor.Params)
	for i := range packed {
		packed[i] = float32(0.3 * rng.NormFloat64())
	}
	l.Actor.Unpack(l.Actor.Params, packed)
	l.Actor.Refresh()
	return l, play(l, rng)
}

func testSettings(steps int) Settings {
	return Settings{
		FrameSteps: steps, Lanes: 1, Gamma: 0.9, Features: 256, Eta: 0.5, Sigma: 1, Alpha: 1e-4, Clip: 0.2, MaxGradNorm: 0.5,
		ActorPasses: 4, ActorMinibatch: max(steps/8, 128), CriticPasses: 4, CriticMinibatch: 64,
	}
}

func newTestLearner(s Settings, dense int, categories []Category, head *Head, threads int) *Learner {
	denseAt := make([]int, dense)
	for i := range denseAt {
		denseAt[i] = i
	}
	n := NewNormaliser(denseAt, categories)
	for i := range n.Scale {
		n.Scale[i] = 1
	}
	return New(s, n, head, pool.New(threads))
}

// play fills a frame with random observations and rewards, and the actor's own actions.
func play(l *Learner, rng *rand.Rand) *Frame {
	f := l.NewFrame()
	f.Steps, f.Rows = l.FrameSteps, l.FrameSteps
	for i := range f.Steps {
		for _, at := range l.Normaliser.DenseAt {
			f.ObsRow(i)[at] = rng.NormFloat64()
		}
		for _, c := range l.Normaliser.Categories {
			f.ObsRow(i)[c.At] = c.First + float64(rng.IntN(c.Count))
		}
		f.Reward[i], f.Next[i] = rng.NormFloat64(), Terminal
	}
	for at := 0; at < len(f.Mask); {
		for _, n := range l.Actor.Head.Choices {
			for range n {
				f.Mask[at+rng.IntN(n)] = true
			}
			at += n
		}
	}
	l.prepare(f)
	w, rows := NewWorkspace(l.Actor, f.Steps), Count(f.Steps)
	w.In.Gather(&f.Input, rows)
	w.Run(l.Actor, &f.Actions, rows)
	w.Sample(slices.Repeat([]*rand.Rand{rng}, f.Steps))
	return f
}

// objective is what Workspace.gradient differentiates, worked out in float64
// from the packed parameters, with none of the product's arithmetic.
func objective(a *Actor, v []float64, f *Frame, weights []float32, b Bonus) (total float64) {
	widths := a.Widths()
	for i := range f.Steps {
		x, rest := make([]float64, widths[0]), v
		for j, value := range f.Input.Dense.Row(i) {
			x[j] = float64(value)
		}
		for _, hot := range f.Input.HotRow(i) {
			x[hot] = 1
		}
		for layer, out := range widths[1:] {
			y := slices.Clone(rest[out*len(x):][:out])
			for o := range y {
				for j := range x {
					y[o] += rest[o*len(x)+j] * x[j]
				}
				if layer < len(a.Hidden) {
					y[o] = math.Tanh(y[o])
				}
			}
			x, rest = y, rest[out*len(x)+out:]
		}
		logProb, extra := headTerms(a.Head, x, rest, f, i, b)
		total += float64(weights[i])*logProb + extra
	}
	return total
}

func headTerms(h *Head, out, logSigma []float64, f *Frame, row int, b Bonus) (logProb, extra float64) {
	at := 0
	for c, n := range h.Choices {
		var sum, weighted, logits, legal float64
		for j := at; j < at+n; j++ {
			if f.Mask == nil || f.Mask[row*h.Logits()+j] {
				sum, weighted = sum+math.Exp(out[j]), weighted+math.Exp(out[j])*out[j]
				logits, legal = logits+out[j], legal+1
			}
		}
		logProb += out[at+int(f.Choices[row*len(h.Choices)+c])] - math.Log(sum)
		extra += float64(b.Entropy)*(math.Log(sum)-weighted/sum) + float64(b.Barrier)*(logits/legal-math.Log(sum))
		at += n
	}
	for j, bounded := range h.Bounded {
		z := (float64(f.Values[row*h.Means()+j]) - out[at+j]) / math.Exp(logSigma[j])
		logProb -= z*z/2 + logSigma[j] + math.Log(2*math.Pi)/2
		extra += float64(b.Sigma) * logSigma[j]
		if beyond := math.Abs(out[at+j]) - 1; bounded && beyond > 0 {
			extra -= float64(b.BoundPenalty) * beyond * beyond
		}
	}
	return logProb, extra
}

func TestActorGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		l, f := randomProblem(rng)
		a, b := l.Actor, Bonus{Entropy: 0.3, Barrier: 0.2, Sigma: 0.1, BoundPenalty: 0.7}
		w, grad := NewWorkspace(a, f.Steps), make([]float32, len(a.Params))
		w.score(a, f, Count(f.Steps))
		for i := range w.weights {
			w.weights[i] = float32(rng.NormFloat64())
		}
		w.gradient(a, b, grad, false, new(Stats))

		var v []float64
		for _, p := range a.Pack(a.Params) {
			v = append(v, float64(p))
		}
		packed := a.Pack(grad)
		for trial := range 12 {
			const h = 1e-6
			i := rng.IntN(len(v))
			if trial < 4 { // the last bias and log σ are too few to be drawn often
				i = max(len(v)-1-trial, 0)
			}
			v[i] += h
			above := objective(a, v, f, w.weights, b)
			v[i] -= 2 * h
			want := (above - objective(a, v, f, w.weights, b)) / (2 * h)
			if v[i] += h; !(math.Abs(float64(packed[i])-want) <= 1e-3*max(1, math.Abs(want))) {
				t.Fatalf("seed %d, %+v: entry %d is %g, and finite differences give %g", seed, a.Shape, i, packed[i], want)
			}
		}
		padding := slices.Clone(grad)
		a.Unpack(padding, make([]float32, len(packed)))
		if slices.ContainsFunc(padding, func(g float32) bool { return g != 0 }) {
			t.Fatalf("seed %d: padding has a gradient", seed)
		}
	}
}

func TestScaleGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 2))
		l, f := randomProblem(rng)
		c, residual := l.features, make([]float32, f.Steps)
		for i := range l.Features {
			l.Critic.W[i] = float32(rng.NormFloat64())
		}
		for i := range residual {
			residual[i] = float32(rng.NormFloat64())
		}
		c.measure(l.Critic.W, Count(f.Steps), residual)
		for field := range c.shape.Fields() {
			const h = 2e-3
			at := func(logScale float32) (sum float64) {
				c.logScale[field] = logScale
				c.refresh()
				c.fill(f)
				for i, r := range residual {
					for j, phi := range f.Features.Row(i) {
						sum += float64(r) * float64(phi) * float64(l.Critic.W[j])
					}
				}
				return sum
			}
			want := (at(h) - at(-h)) / (2 * h)
			if at(0); !(math.Abs(float64(c.gradient[field])-want) <= 0.02*max(1, math.Abs(want))) {
				t.Fatalf("seed %d: field %d has %g, and finite differences give %g", seed, field, c.gradient[field], want)
			}
		}
		for i := range f.Steps {
			if length := l.Critic.Norm(f.Features.Row(i)); length > 1 {
				t.Fatalf("seed %d: ‖φ‖ is %g", seed, length)
			}
		}
	}
}

func TestSamplesFollowTheSoftmaxAndTheMask(t *testing.T) {
	const rows = 20_000
	l := newTestLearner(testSettings(rows), 1, nil, &Head{Choices: []int{4}, Masked: true}, 1)
	// With no hidden layer, the last four parameters are the logits.
	l.Actor.Unpack(l.Actor.Params, []float32{0, 0, 0, 0, 0, float32(math.Log(3)), 50, 0})
	f, w := l.NewFrame(), NewWorkspace(l.Actor, rows)
	copy(f.Mask, slices.Repeat([]bool{true, true, false, true}, rows))
	w.Run(l.Actor, &f.Actions, Count(rows))
	w.Sample(slices.Repeat([]*rand.Rand{rand.New(rand.NewPCG(1, 1))}, rows))
	var share [4]float64
	want := [4]float64{0.2, 0.6, 0, 0.2}
	for i, choice := range f.Choices {
		if share[choice] += 1.0 / rows; math.Abs(math.Exp(float64(f.LogProb[i]))-want[choice]) > 1e-5 {
			t.Fatalf("choice %d has the log-probability %g", choice, f.LogProb[i])
		}
	}
	for i := range want {
		if math.Abs(share[i]-want[i]) > 0.015 {
			t.Errorf("shares are %.3f, want %v", share, want)
		}
	}
}

// BenchmarkActorUpdate times the recipe's whole actor update: gathering, both
// passes through the network, the policy's arithmetic and Adam. Only the
// multiply-adds of the three matrix products of each layer are counted.
func BenchmarkActorUpdate(b *testing.B) {
	for _, width := range []int{64, 256} {
		for _, steps := range []int{1024, 4096} {
			b.Run(fmt.Sprintf("%dx%[1]d/frame=%d", width, steps), func(b *testing.B) {
				const inputs = 3
				s := testSettings(steps)
				s.Hidden = []int{width, width}
				l := newTestLearner(s, inputs, nil, &Head{Bounded: []bool{true}}, 1)
				f, values := play(l, rand.New(rand.NewPCG(1, 1))), make([]float32, steps)
				for b.Loop() {
					l.actorFit.update(f, values, 0)
				}
				perRow := 2*inputs*width + 3*width*width + 3*width
				rate := float64(2*perRow*steps*s.ActorPasses*b.N) / float64(b.Elapsed())
				b.ReportMetric(rate, "GFLOP/s")
				const n = 1 << 30
				if began := time.Now(); kernel.Peak(n) {
					peak := 2 * n / float64(time.Since(began))
					b.ReportMetric(peak, "peak-GFLOP/s")
					b.ReportMetric(100*rate/peak, "%peak")
				}
			})
		}
	}
}
