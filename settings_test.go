package hba2c_test

import (
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

func TestSetNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"critic.etta", 0.5, `did you mean "critic.eta"`},
		{"gamma", 1, "outside (0,1)"},
		{"gamma", 0, "outside (0,1)"},
		{"gamma", math.NaN(), "outside"},
		{"gamma", "high", "not a number"},
		{"gamma", nil, "not a number"},
		{"lanes", 2.5, "whole number"},
		{"seed", 1e30, "whole number"},
		{"preset", "fast", "default, paper"},
		{"actor.hidden", 64, "list"},
		{"actor.hidden", []any{64, 0}, "outside"},
	} {
		err := new(hba2c.Config).Set(c.key, c.value)
		if _, typed := errors.AsType[*hba2c.SettingError](err); !typed || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.key) {
			t.Errorf("%s = %v: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestAnExplicitZeroIsKept(t *testing.T) {
	var cfg hba2c.Config
	err := errors.Join(cfg.Set("actor.entropy", 0), cfg.Set("actor.hidden", []any{}), cfg.Set("steps", 2e3), cfg.Set("critic.eta", int64(1)))
	if err != nil {
		t.Fatal(err)
	}
	if cfg, err = cfg.Resolve(); err != nil || *cfg.Actor.Entropy != 0 || len(cfg.Actor.Hidden) != 0 || cfg.Steps != 2000 || cfg.Critic.Eta != 1 || cfg.Gamma != 0.99 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestNewTrainerRefusesBadSettings(t *testing.T) {
	for want, cfg := range map[string]hba2c.Config{
		"outside":         {Gamma: 1.5},
		"at least 2":      {Lanes: 1, Horizon: 1},
		"only":            {Preset: hba2c.PresetPaper, Actor: hba2c.ActorConfig{Clip: 0.1}},
		"lower lanes":     {Lanes: 65536, Horizon: 1e6},
		"narrower layers": {Actor: hba2c.ActorConfig{Hidden: []int{16384, 16384, 16384}}},
	} {
		_, err := hba2c.NewTrainer(envs.CartPole, cfg)
		if _, typed := errors.AsType[*hba2c.SettingError](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(manual), `\|`, "|")
	for _, s := range new(hba2c.Config).Settings() {
		if !strings.Contains(text, "| `"+s.Key+"` |") || !strings.Contains(text, "`"+s.Range+"` | "+s.Help) {
			t.Errorf("docs/settings.md does not describe %s as config.go does", s.Key)
		}
	}
}
