package slurm

import (
	"slices"
	"testing"
)

// The commands themselves are tested on a real Slurm, in package sweep.

func TestMaxTasks(t *testing.T) {
	for config, want := range map[string]int{
		"MaxArraySize            = 1001\nMaxJobCount             = 10\n":                  1001,
		"MaxArraySize = 100001\nSchedulerParameters = defer,max_array_tasks=300,bf_x=1\n": 300,
		"MaxArraySize            = 0\n":                                                   0,
	} {
		if got, err := maxTasks(config); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", config, got, err, want)
		}
	}
}

func TestParseStatus(t *testing.T) {
	for out, want := range map[string]Status{
		"": {},
		"CLUSTER: a\nCOMPLETED|None\nTIMEOUT|TimeLimit\nPREEMPTED|None\n":    {},
		"RUNNING|None\nCOMPLETING|None\nSUSPENDED|None\nPENDING|Resources\n": {Running: 2, Waiting: 2, Reason: "Resources"},
		"COMPLETED|None\nCANCELLED|None\n":                                   {Stopped: "CANCELLED"},
	} {
		if got := parseStatus(out); got != want {
			t.Errorf("%q: got %+v, want %+v", out, got, want)
		}
	}
}

func TestOptionsKeepValuesAsText(t *testing.T) {
	a := Array{Name: "n", Dir: "/100%j", Tasks: 5, AtOnce: 2, Resources: Resources{Account: "a b\n#SBATCH --hold", Time: "1:00"}}
	for _, want := range []string{"--array=0-4%2", "--output=/100%%j/task-%a.log", "--account=a b\n#SBATCH --hold", "--time=1:00"} {
		if !slices.Contains(a.options(), want) {
			t.Errorf("%q lacks %q", a.options(), want)
		}
	}
	if got := logPattern(`/a\b%`); got != `/a\\b%/tasks.log` {
		t.Errorf("with a backslash: %q", got)
	}
}
