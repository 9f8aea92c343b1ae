package sweep_test

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/testtools"
)

const (
	small = "steps = 3000\neval_episodes = 4\n"
	grid  = "[grid]\n'critic.eta' = [1, 0.1]\n"
)

func (d *desk) sweep(out string, more ...string) *process {
	return d.start(append([]string{"sweep", "s.toml", "--out", out}, more...)...)
}

// isTrainRun checks a row against the train command with those arguments.
func (d *desk) isTrainRun(out string, row map[string]string, args ...string) {
	d.Helper()
	var run struct {
		Return float64
		Run    string
	}
	stdout := d.start(append([]string{"train", row["env"], "--seed", row["seed"], "--json"}, args...)...).ends(0)
	d.must(json.Unmarshal([]byte(stdout), &run))
	if strconv.FormatFloat(run.Return, 'f', -1, 64) != row["return"] || d.read(run.Run, "policy.safetensors") != d.read(out, row["run"], "policy.safetensors") {
		d.Errorf("train %q returned %v, and differs from the trial %v", args, run.Return, row)
	}
}

func TestTrialsAreTrainRuns(t *testing.T) {
	d := newDesk(t)
	d.write("s.toml", "envs = ['CartPole-v1', 'Pendulum-v1']\nseeds = 2\n"+small+"[actor]\nhidden = [16]\n"+grid)
	var summary struct {
		Trials int
		Winner struct{ Settings map[string]float64 }
	}
	d.must(json.Unmarshal([]byte(d.start("sweep", "s.toml", "--json").ends(0)), &summary))
	const out = "sweeps/s"
	rows, fresh := d.rows(out, "results.csv"), d.rows(out, "fresh.csv")
	if len(rows) != 8 || summary.Trials != 8 || len(fresh) != 4 || !exists(d.path(out, "report.html")) {
		t.Fatalf("%d rows, %d fresh, and %+v", len(rows), len(fresh), summary)
	}
	for _, row := range []map[string]string{rows[1], rows[6]} {
		d.isTrainRun(out, row, "--steps=3000", "--set=eval_episodes=4", "--set=actor.hidden=16", "--set=critic.eta="+row["critic.eta"])
	}
	if row := fresh[3]; row["seed"] != "1000001" || row["critic.eta"] != strconv.FormatFloat(summary.Winner.Settings["critic.eta"], 'f', -1, 64) {
		t.Errorf("the winner is %v, and its last fresh trial %v", summary.Winner, row)
	}
	d.isTrainRun(out, fresh[3], "--config", out+"/best.toml")
}

func TestGymnasium(t *testing.T) {
	python := testtools.Python(t, "gymnasium")
	d := newDesk(t)
	d.write("s.toml", "envs = 'gym:Pendulum-v1'\nseeds = 1\n"+small+"[env_args]\ng = 3.0")
	d.sweep("out", "--python", "./nowhere").ends(2, "line 1", "nowhere")
	d.sweep("out", "--python", python).ends(0)
	d.isTrainRun("out", d.rows("out", "results.csv")[0], "--steps=3000", "--set=eval_episodes=4", "--env-arg=g=3.0", "--python", python)
}

func TestRerunAndEdit(t *testing.T) {
	d := newDesk(t)
	d.write("s.toml", "envs = 'CartPole-v1'\nseeds = 2\n"+small+grid)
	table := d.sweep("out").ends(0, "4 trials, 4 to run")
	before, rows := d.read("out", "results.csv"), d.rows("out", "results.csv")
	d.write("out/"+rows[0]["run"]+"/outcome.json", `{"ret`)
	if again := d.sweep("out").ends(0, "4 trials, 1 to run", "2 trials, 0 to run"); again != table || d.read("out", "results.csv") != before {
		t.Errorf("a rerun changed\n%s\nto\n%s", table, again)
	}

	d.write("s.toml", "envs = 'CartPole-v1'\nseeds = 2\ngamma = 0.9\n"+small+grid)
	if d.sweep("out").ends(1, "4 trials that s.toml does not ask for"); d.read("out", "results.csv") != before {
		t.Error("the refused sweep changed the results")
	}
	d.write("s.toml", "envs = 'CartPole-v1'\nseeds = 3\n"+small+"[grid]\ncritic.eta = [0.5, 0.1, 1]")
	d.sweep("out").ends(0, "9 trials, 5 to run")
	for line := range strings.Lines(before) { // whose times would differ had they been run again
		if !strings.Contains(d.read("out", "results.csv"), line) {
			t.Errorf("the extended sweep lost %q", line)
		}
	}
}

// The folders in testdata were made under earlier releases' defaults, and are never made again.
func TestASweepKeepsTheDefaultsThatItBeganWith(t *testing.T) {
	for release, defaults := range map[string][]string{
		"v1":       {"--set=actor.hidden=64,64", "--set=critic.eta=0.5"},
		"release2": nil,
	} {
		t.Run(release, func(t *testing.T) {
			d := newDesk(t)
			d.must(os.CopyFS(d.dir, os.DirFS("testdata/"+release)))
			before := d.read("out", "results.csv")
			if d.sweep("out").ends(0, "2 trials, 0 to run", "1 trial, 0 to run"); d.read("out", "results.csv") != before {
				t.Error("the results changed")
			}
			d.write("s.toml", strings.Replace(d.read("s.toml"), "\nseeds = 1", "\nseeds = 2", 1))
			d.sweep("out").ends(0, "4 trials, 2 to run")
			d.isTrainRun("out", d.rows("out", "results.csv")[1], append(defaults, "--steps=3000", "--set=eval_episodes=4", "--set=gamma=0.9")...)
		})
	}
}

func TestTheWinnersFileLeavesToTheTaskWhatTheSweepDid(t *testing.T) {
	d := newDesk(t)
	d.write("s.toml", "envs = 'CartPole-v1'\nseeds = 1\n"+small)
	d.sweep("out").ends(0)
	d.isTrainRun("out", d.rows("out", "results.csv")[0], "--config", "out/best.toml")
}

func TestRefusals(t *testing.T) {
	d := newDesk(t)
	d.sweep("out").ends(2, "s.toml")
	d.write("s.toml", small+"envs = ['CartPole-v1', 'Pendulum']")
	d.sweep("out").ends(2, "line 3", `did you mean "Pendulum-v1"`)
	d.write("s.toml", small+"envs = 'CartPole-v1'")
	d.sweep("out", "--jobs", "0").ends(2, "--jobs")
	d.sweep("out", "--time", "5").ends(2, "--slurm")
	d.write("results.csv", "mine")
	if d.sweep(".").ends(1, "would be overwritten"); exists(d.path("out")) || d.read("results.csv") != "mine" {
		t.Error("a refused sweep wrote something")
	}
}

func TestFailedTrials(t *testing.T) {
	d := newDesk(t)
	d.write("s.toml", "envs = ['Panics', 'Exits', 'Crashes', 'NaN', 'CartPole-v1']\nseeds = 1\n"+small)
	if table := d.sweep("out").ends(0); !strings.Contains(table, "8 trials failed") {
		t.Errorf("the table hides the failures:\n%s", table)
	}
	for i, want := range []string{"the pole snapped", "exit status 3", "panic: off the rails", "NaN", ""} {
		row := d.rows("out", "results.csv")[i]
		if failed := want != ""; !strings.Contains(row["error"], want) || (row["return"] == "") != failed || (row["error"] != "") != failed {
			t.Errorf("got %v, want the error %q", row, want)
		}
	}
	d.write("mended", "")
	d.sweep("out").ends(0, "5 trials, 0 to run")
	if table := d.sweep("out", "--retry-failed").ends(0, "5 trials, 4 to run"); strings.Contains(table, "trials failed") {
		t.Errorf("after the retry:\n%s", table)
	}
	d.write("s.toml", "envs = 'CartPole-v1'\nseeds = 1\nmemory_limit_gb = 1e-9")
	d.sweep("none").ends(1, "every trial failed", "memory_limit_gb")
}

func TestInterruptAndKill(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to a process")
	}
	d := newDesk(t)
	d.write("s.toml", "envs = 'Slow'\nseeds = 2\nsteps = 20_000\neval_episodes = 4\n"+grid)
	d.sweep("whole").ends(0)
	for out, signal := range map[string]os.Signal{"interrupted": os.Interrupt, "killed": os.Kill} {
		d.write("brake", "")
		p := d.sweep(out, "--jobs", "2")
		d.awaitMidway(out, 2)
		d.sweep(out).ends(1, "in use by another process")
		if d.must(p.Process.Signal(signal)); signal == os.Kill {
			p.ends(-1)
		} else if p.ends(130, "The same command carries on"); len(d.rows(out, "results.csv")) != 0 {
			t.Errorf("the interrupted trials are in the results:\n%s", d.read(out, "results.csv"))
		}
		next := d.sweep(out) // while the killed sweep's trials may still be saving
		d.await("both trials to resume", func() bool { return d.resumed(out) >= min(2, runtime.GOMAXPROCS(0)) })
		d.must(os.Remove(d.path("brake")))
		next.ends(0, "4 to run")
		d.sameResults("whole", out)
	}
}

func TestFullDiskIsNoFailedTrial(t *testing.T) {
	d := newDesk(t)
	d.write("s.toml", "envs = 'Slow'\nseeds = 1\nsteps = 20_000\neval_episodes = 4\n")
	d.write("brake", "")
	p := d.sweep("out")
	d.awaitMidway("out", 1)
	runs, err := os.ReadDir(d.path("out", "trials"))
	d.must(err)
	// A folder in the way of the policy fails a save, as a full disk would.
	policy := d.path("out", "trials", runs[0].Name(), "policy.safetensors")
	d.must(os.Remove(policy))
	d.must(os.Mkdir(policy, 0o777))
	d.must(os.Remove(d.path("brake")))
	p.ends(1, "could not go on", "policy.safetensors")
	d.must(os.Remove(policy))
	d.sweep("out").ends(0, "1 to run")
	if slices.ContainsFunc(d.rows("out", "results.csv"), func(row map[string]string) bool { return row["error"] != "" }) {
		t.Errorf("the trial is held to have failed:\n%s", d.read("out", "results.csv"))
	}
}
