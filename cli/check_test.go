package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/testtools"
)

// nanReward is a task with one fault.
type nanReward struct{ hba2c.Env }

func (e nanReward) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	_, end, err := e.Env.Step(a, obs)
	return math.NaN(), end, err
}

func runCheck(t *testing.T, args ...string) (status int, stdout string) {
	var out bytes.Buffer
	tasks := []func() hba2c.Env{envs.CartPole, func() hba2c.Env { return nanReward{envs.Pendulum()} }}
	status = (&app{ctx: t.Context(), stdout: &out, stderr: io.Discard, tasks: tasks}).run(append([]string{"check"}, args...))
	return status, out.String()
}

func TestCheckReportsInItsStatusAndItsText(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"CartPole-v1", 0, "faults 0"},
		{"CartPole-v1 --json --steps 1k --seed 3", 0, `"faults":[],"warnings":[]`},
		{"Pendulum-v1", statusFailure, "Fault: the reward is NaN at step 1 of episode 1\n  To mend: "},
		{"Pendulum-v1 --json", statusFailure, `"faults":[{"kind":"finite"`},
		{"Pendulun", statusUsage, ""},
		{"CartPole-v1 --steps -1", statusUsage, ""},
	} {
		if status, out := runCheck(t, strings.Fields(c.args)...); status != c.status || !strings.Contains(out, c.says) {
			t.Errorf("check %s: status %d, and it printed %q", c.args, status, out)
		}
	}
}

func TestCheckPassesArgumentsToGymnasium(t *testing.T) {
	python := testtools.Python(t, "gymnasium")
	status, out := runCheck(t, "gym:Pendulum-v1", "--python", python, "--env-arg", "max_episode_steps=25", "--steps", "100", "--json")
	var result checkResult
	if err := json.Unmarshal([]byte(out), &result); err != nil || status != 0 || !result.OK || result.Episodes != 4 {
		t.Errorf("status %d, and it printed %q", status, out)
	}
}
