package hba2c_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hba2c/hba2c"
)

// A blank is a task of any size that costs next to nothing to step.
type blank struct {
	observation, action hba2c.Field
	rng                 *rand.Rand
}

func (b *blank) Spec() hba2c.Spec {
	return hba2c.Spec{Observation: []hba2c.Field{b.observation}, Action: []hba2c.Field{b.action}, TimeLimit: 100}
}

func (b *blank) Reset(rng *rand.Rand, obs []float64) error {
	b.rng = rng
	for i := range obs {
		obs[i] = b.draw()
	}
	return nil
}

func (b *blank) draw() float64 { return float64(b.rng.IntN(int(b.observation.High[0]) + 1)) }

func (b *blank) Step(_ hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	obs[b.rng.IntN(len(obs))] = b.draw()
	return obs[0], hba2c.Running, nil
}

// BenchmarkWide shows how the cost of a step, and of a decision, grows with each size.
func BenchmarkWide(b *testing.B) {
	type size struct {
		name string
		task blank
		cfg  hba2c.Config
	}
	small := blank{observation: hba2c.Box("o", 0, 9, 4), action: hba2c.Discrete("a", 2)}
	sizes := []size{
		{"paper", small, hba2c.Config{Preset: hba2c.PresetPaper}},
		{"hidden=50x37", small, hba2c.Config{Actor: hba2c.ActorConfig{Hidden: []int{50, 37}}}},
		{"hidden=256x256", small, hba2c.Config{Actor: hba2c.ActorConfig{Hidden: []int{256, 256}}}},
	}
	for _, n := range []int{1, 16, 256, 4096} {
		sizes = append(sizes, size{fmt.Sprint("lanes=", n), small, hba2c.Config{Lanes: n}})
	}
	for _, n := range []int{40, 400, 4000} {
		sizes = append(sizes,
			size{name: fmt.Sprint("fields=", n), task: blank{observation: hba2c.Box("o", 0, 9, n), action: small.action}},
			size{name: fmt.Sprint("one-hot=", n), task: blank{observation: hba2c.Discrete("o", n), action: small.action}},
			size{name: fmt.Sprint("choices=", n/2), task: blank{observation: small.observation, action: hba2c.Discrete("a", n/2)}},
			size{name: fmt.Sprint("continuous=", n/2), task: blank{observation: small.observation, action: hba2c.Box("a", -1, 1, n/2)}})
	}
	for _, s := range sizes {
		newEnv := func() hba2c.Env { return new(s.task) }
		s.cfg.Steps, s.cfg.Threads, s.cfg.EvalEpisodes, s.cfg.EvalEvery = int64(max(16_384, 16*s.cfg.Lanes)), 1, 1, 1e9
		b.Run("train/"+s.name, func(b *testing.B) {
			var steps, nanoseconds int64
			for b.Loop() {
				trainer := trainerOf(b, newEnv, s.cfg)
				result := resultOf(b, trainer, nil)
				steps, nanoseconds = steps+result.Steps, nanoseconds+int64(result.TrainTime)
			}
			b.ReportMetric(float64(nanoseconds)/float64(steps), "ns/op") // for each step
		})
		b.Run("act/"+s.name, func(b *testing.B) {
			policy, obs := trainerOf(b, newEnv, s.cfg).Best(), make([]float64, s.task.observation.Size())
			var a hba2c.Action
			for b.Loop() {
				if err := policy.Act(&a, obs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
