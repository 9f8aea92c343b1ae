package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hba2c/hba2c"
)

func load(t *testing.T, text string) (cfg hba2c.Config, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	entries, err := Read(path)
	if err == nil {
		err = Apply(&cfg, entries)
	}
	return cfg, err
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	const clean = "steps = 1000000\n[critic]\neta = 1.0\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, utf16, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"),
		"steps = 1e6\ncritic.eta = 1", "steps = 1_000_000\n\"critic.eta\" = 1", "steps = '1M'\ncritic = {eta = 1}",
	} {
		if cfg, err := load(t, text); err != nil || cfg.Steps != 1e6 || cfg.Critic.Eta != 1 {
			t.Errorf("%q gives %d steps and η₁ = %g, error %v", text, cfg.Steps, cfg.Critic.Eta, err)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"# a comment\r\nstepz = 1\r\n":              "line 2",
		"steps = 1\n\ncritic = {eta = 2}":           "line 3",
		"steps = 1\ngamma = 0,9":                    "line 2",
		"\"critic.eta\" = 1\n[critic]\neta = 0.5\n": "given twice",
		"seed = 1\nseed = 2":                        "line 2",
		"[actor]\nhidden = [\n 1,\n 2]\nclip = 'x'": "line 5",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestParseCount(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "1e6": 1e6, "1_000_000": 1e6, "1.5M": 15e5, "1.1k": 1100, "010": 10, "9007199254740993": 1<<53 + 1} {
		if got, err := ParseCount(text); got != want || err != nil {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1e30", "NaN", "1,000", "M"} {
		if got, err := ParseCount(text); err == nil {
			t.Errorf("%q gives %d", text, got)
		}
	}
}
