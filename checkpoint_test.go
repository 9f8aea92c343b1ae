package hba2c_test

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"fmt"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

func checkpointOf(t testing.TB, trainer *hba2c.Trainer) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := trainer.WriteCheckpoint(&data); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func resumed(t testing.TB, data []byte, newEnv func() hba2c.Env, opts hba2c.ResumeOptions) *hba2c.Trainer {
	t.Helper()
	checkpoint, err := hba2c.ReadCheckpoint(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	trainer, err := hba2c.Resume(checkpoint, newEnv, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { trainer.Close() })
	return trainer
}

// timeless prints rows without the columns that depend on the clock.
func timeless(rows []hba2c.Metrics) string {
	for i := range rows {
		rows[i].TrainSeconds, rows[i].StepsPerSecond = 0, 0
	}
	return fmt.Sprint(rows)
}

func TestARunStoppedAtEveryFrameEndsAsOneLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		newEnv func() hba2c.Env
		cfg    hba2c.Config
	}{
		"Pendulum": {envs.Pendulum, hba2c.Config{Steps: 20_000, Seed: 1<<62 + 1}},
		"target":   {envs.CartPole, hba2c.Config{Target: new(475.0)}},
		"masks":    {newKitchenSink, hba2c.Config{Steps: 6000, Lanes: 5, Actor: hba2c.ActorConfig{Hidden: []int{}, Entropy: new(0.0)}}},
		"paper":    {envs.CartPole, hba2c.Config{Preset: hba2c.PresetPaper, Steps: 3000, Horizon: 50, Schedule: "two-timescale"}},
	} {
		t.Run(name, func(t *testing.T) {
			var alone, pieces watcher
			want := resultOf(t, trainerOf(t, c.newEnv, c.cfg), &alone)
			trainer := trainerOf(t, c.newEnv, c.cfg)
			for stops := 0; !trainer.Finished(); stops++ {
				ctx, cancel := context.WithCancel(t.Context())
				from := trainer.Steps()
				pieces.frame = func(t *hba2c.Trainer) error {
					if t.Steps() > from {
						cancel()
					}
					return nil
				}
				if _, err := trainer.Run(ctx, &pieces); !errors.Is(err, context.Canceled) {
					t.Fatal(err)
				}
				cancel()
				trainer = resumed(t, checkpointOf(t, trainer), c.newEnv, hba2c.ResumeOptions{Threads: 1 + stops%2})
				if trainer.NewEpisodes() {
					t.Fatal("episodes were lost")
				}
			}
			got := resultOf(t, trainer, &pieces)
			if !bytes.Equal(bytesOf(t, got.Policy), bytesOf(t, want.Policy)) || got.Evaluation != want.Evaluation || got.Steps != want.Steps {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if got, want := timeless(pieces.rows), timeless(alone.rows); got != want {
				t.Errorf("rows are\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestResumeExtendsAFinishedRun(t *testing.T) {
	for _, cfg := range []hba2c.Config{{Steps: 5000}, {Target: new(100.0)}} {
		trainer := trainerOf(t, envs.CartPole, cfg)
		steps := resultOf(t, trainer, nil).Steps
		data := checkpointOf(t, trainer)
		if got := resultOf(t, resumed(t, data, envs.CartPole, hba2c.ResumeOptions{}), nil).Steps; got != steps {
			t.Errorf("a finished run went on from %d to %d", steps, got)
		}
		if got := resultOf(t, resumed(t, data, envs.CartPole, hba2c.ResumeOptions{Steps: steps + 8000}), nil).Steps; got != steps+8000 {
			t.Errorf("extended from %d to %d", steps, got)
		}
		checkpoint, _ := hba2c.ReadCheckpoint(bytes.NewReader(data))
		if _, err := hba2c.Resume(checkpoint, envs.CartPole, hba2c.ResumeOptions{Steps: 10}); err == nil {
			t.Error("a total below the steps made was taken")
		}
		if _, err := hba2c.Resume(checkpoint, envs.Acrobot, hba2c.ResumeOptions{}); err == nil {
			t.Error("another task was taken")
		}
	}
}

func TestAnEnvironmentWithoutStateStartsNewEpisodes(t *testing.T) {
	newEnv := func() hba2c.Env { return struct{ hba2c.Env }{envs.Pendulum()} }
	trainer := trainerOf(t, newEnv, hba2c.Config{Steps: 2000})
	resultOf(t, trainer, nil)
	trainer = resumed(t, checkpointOf(t, trainer), newEnv, hba2c.ResumeOptions{Steps: 4000})
	if !trainer.NewEpisodes() || resultOf(t, trainer, nil).Steps != 4000 {
		t.Error("the run did not say that it started new episodes, or did not finish")
	}
}

// A hurried task has a shorter time limit, and still saves its state.
type hurried struct{ savableEnv }

type savableEnv interface {
	hba2c.Env
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func (h hurried) Spec() hba2c.Spec {
	spec := h.savableEnv.Spec()
	spec.TimeLimit = 10
	return spec
}

func TestATimeLimitLoweredBeforeAResumeEndsTheEpisodesInHand(t *testing.T) {
	trainer := trainerOf(t, envs.Pendulum, hba2c.Config{Steps: 800}) // 50 steps into each episode
	resultOf(t, trainer, nil)
	newEnv := func() hba2c.Env { return hurried{envs.Pendulum().(savableEnv)} }
	var w watcher
	resultOf(t, resumed(t, checkpointOf(t, trainer), newEnv, hba2c.ResumeOptions{Steps: 5000}), &w)
	if length := w.rows[len(w.rows)-1].EpisodeLength; length != 10 {
		t.Errorf("the last training episodes had %g steps, not 10", length)
	}
}
