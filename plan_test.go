package hba2c_test

import (
	"cmp"
	"testing"

	"github.com/hba2c/hba2c"
)

func TestTheRecipeFitsTheTaskAndYieldsToTheUser(t *testing.T) {
	type fitted struct {
		clip, criticLambda float64
		firstFrame         int64
	}
	chosen := hba2c.Config{Horizon: 5, Actor: hba2c.ActorConfig{Clip: 0.1}, Critic: hba2c.CriticConfig{Lambda: new(0.0)}}
	for name, c := range map[string]struct {
		inputs int
		action hba2c.Field
		cfg    hba2c.Config
		want   fitted
	}{
		"few inputs":     {6, hba2c.Box("a", -1, 1, 4), hba2c.Config{}, fitted{0.2, 0.95, 512}},
		"choices":        {7, hba2c.Discrete("a", 4), hba2c.Config{}, fitted{0.2, 0.95, 512}},
		"many actions":   {7, hba2c.Box("a", -1, 1, 5), hba2c.Config{}, fitted{0.2, 0.95, 2048}},
		"many of both":   {48, hba2c.Box("a", -1, 1, 5), hba2c.Config{}, fitted{0.2, 0.95, 512}},
		"wide Gaussian":  {7, hba2c.Box("a", -1, 1, 4), hba2c.Config{}, fitted{0.3, 0.8, 2048}},
		"the user's own": {7, hba2c.Box("a", -1, 1, 4), chosen, fitted{0.1, 0, 16 * 5}},
	} {
		c.cfg.Steps = 3000
		trainer := trainerOf(t, func() hba2c.Env {
			return &blank{observation: hba2c.Box("o", 0, 1, c.inputs), action: c.action}
		}, c.cfg)
		got := fitted{clip: trainer.Config().Actor.Clip, criticLambda: *trainer.Config().Critic.Lambda}
		if _, err := trainer.Run(t.Context(), &watcher{frame: func(trainer *hba2c.Trainer) error {
			got.firstFrame = cmp.Or(got.firstFrame, trainer.Steps())
			return nil
		}}); err != nil {
			t.Fatal(err)
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
