package gym_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/gym"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

func TestAFaultStopsTheRunAndIsNamed(t *testing.T) {
	const step = "step 3 of its episode"
	for fault, says := range map[string][]string{
		"nan":       {step, `field "arm[1]" is NaN`},
		"shape":     {step, "field 'arm' has shape (1,), not (2,)"},
		"key":       {step, "no field 'arm'"},
		"reward":    {step, "the reward is +Inf"},
		"no_reward": {step, "the reward is None"},
		"old_api":   {step, "step must return (obs, reward, terminated, truncated, info)"},
		"no_return": {step, "step must return"},
		"late_mask": {step, "from reset and from every step"},
		"raise":     {step, "Traceback", `tasks.py", line`, "1 / 0", "ZeroDivisionError"},
		"exit":      {"exit status 7"},
		"hang":      {"timed out after 3s", "--env-timeout"},
	} {
		t.Run(fault, func(t *testing.T) {
			opts := gym.Options{Args: argsOf("fault=" + fault)}
			if fault == "hang" {
				t.Parallel()
				opts.Timeout = 3 * time.Second
			}
			policy, err := hba2c.Train(t.Context(), openWith(t, "tasks:Faulty-v0", opts).NewEnv, hba2c.Config{Steps: 1000})
			if wantError(t, err, append(says, "gym:tasks:Faulty-v0")...); policy == nil {
				t.Error("no policy was left")
			}
		})
	}
}

// With no time limit there is no wrapper to meet it first.
func TestAStepThatReturnsNothingIsNamedWithoutWrappers(t *testing.T) {
	_, err := hba2c.Train(t.Context(), open(t, "tasks:Unwrapped-v0", "fault=no_return").NewEnv, hba2c.Config{Steps: 1000})
	wantError(t, err, "step must return")
}

func TestWhatCannotBeOpenedSaysWhy(t *testing.T) {
	for _, c := range []struct {
		id, arg string
		says    []string
	}{
		{"CartPol-v1", "", []string{"Did you mean: `CartPole`", "gym:MODULE:ID"}},
		{"absent:Thing-v0", "", []string{"no module 'absent'", "PYTHONPATH"}},
		{"CartPole-v1", "colour=red", []string{"unexpected keyword argument 'colour'"}},
		{"tasks:Echo-v0", "space=text", []string{"'note' is a Text, which is not supported"}},
		{"tasks:Echo-v0", "space=sequence", []string{"Sequence, which is not supported"}},
		{"tasks:Echo-v0", "space=screen", []string{"100800 entries, above the limit of 32768"}},
		{"tasks:Echo-v0", "space=wide", []string{"40000 entries, above the limit of 32768"}},
		{"tasks:Echo-v0", "space=many", []string{"131072", "limit"}},
	} {
		t.Run(c.id+" "+c.arg, func(t *testing.T) {
			_, err := tryOpen(t, c.id, gym.Options{Args: argsOf(strings.Fields(c.arg)...)})
			wantError(t, err, c.says...)
		})
	}
}

func TestAMissingPythonSaysWhatToInstall(t *testing.T) {
	_, err := gym.Open(t.Context(), "CartPole-v1", gym.Options{Python: filepath.Join(t.TempDir(), "python")})
	wantError(t, err, "pip install gymnasium", "--python")
}

func TestAMissingGymnasiumSaysWhatToInstall(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "gymnasium.py"), []byte("raise ModuleNotFoundError(name='gymnasium')"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PYTHONPATH", folder)
	_, err := tryOpen(t, "CartPole-v1", gym.Options{})
	wantError(t, err, `no module "gymnasium"`, "-m pip install gymnasium")
}

func TestAModuleIsFoundInTheCurrentFolder(t *testing.T) {
	t.Setenv("PYTHONPATH", "")
	t.Chdir("testdata")
	open(t, "tasks:NoSpec-v0")
}
