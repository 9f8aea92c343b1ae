package sweep

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/settings"
)

func read(t testing.TB, text string) (*Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func mustRead(t testing.TB, text string) *Plan {
	t.Helper()
	p, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *Plan) all() []Trial { return p.trials(trialsFolder, p.Candidates, p.Seeds) }

const cleanFile = `envs  = ["CartPole-v1", "gym:LunarLander-v3"]
seeds = 20
steps = 200_000
[grid]
"critic.eta" = [1, 0.5, 0.1]
`

func TestGrid(t *testing.T) {
	trials := mustRead(t, cleanFile+"actor.hidden = [[], [8, 8]]\n").all()
	if len(trials) != 2*20*3*2 || checkDistinct(trials, func(t Trial) string { return t.Run }) != nil {
		t.Fatalf("%d trials, or some share a folder", len(trials))
	}
	last := trials[len(trials)-1]
	if c := last.Config; last.Env.Name != "gym:LunarLander-v3" || c.Seed != 19 || c.Steps != 200_000 || c.Critic.Eta != 0.1 || !slices.Equal(c.Actor.Hidden, []int{8, 8}) {
		t.Errorf("the last trial is %+v", last)
	}
	if hidden := trials[0].Config.Actor.Hidden; len(hidden) != 0 {
		t.Errorf("the linear policy has the layers %v", hidden)
	}
}

func TestSpellingsGiveTheSameTrials(t *testing.T) {
	want := mustRead(t, cleanFile).all()
	for _, edit := range [][2]string{
		{"\n", "\r\n"}, {"envs", "\uFEFFenvs"}, {"200_000", "2e5"}, {"200_000", `"200k"`}, {"= 20\n", "= 20.0\n"},
		{`"critic.eta"`, "critic.eta"}, {"[1,", "[1.0,"}, {"[grid]\n\"critic.eta\"", "[grid.critic]\neta"},
	} {
		if got := mustRead(t, strings.ReplaceAll(cleanFile, edit[0], edit[1])).all(); !reflect.DeepEqual(got, want) {
			t.Errorf("%q in place of %q gives other trials", edit[1], edit[0])
		}
	}
}

func TestFolderNamesFollowTheResult(t *testing.T) {
	const base = "envs = 'gym:A'\n"
	first := func(more string) string { return mustRead(t, base+more).all()[0].Run }
	for more, same := range map[string]bool{
		"threads = 2\ncheckpoint_seconds = 1\npython = 'x'": true, "steps = 1e6\n[grid]\ngamma = [0.99]": true,
		"steps = 999_999": false, "target = 0": false, "actor.hidden = []": false, "env_args.g = 1": false, "seeds = [3]": false,
	} {
		if got := first(more) == first(""); got != same {
			t.Errorf("with %q the folder is the same: %v", more, got)
		}
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	ten := "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n"
	// Each mistake is on the last line.
	for text, want := range map[string]string{
		"seds = 3":                                       `did you mean "seeds"`,
		"seed = 3":                                       "`seeds`",
		"seeds = 0":                                      "from 1 up",
		"seeds = 2.5":                                    "from 1 up",
		"seeds = 1e12":                                   "above the limit",
		"seeds = [1, 1]":                                 "listed twice",
		"seeds = [-1]":                                   "from 0 up",
		"steps = 'many'":                                 "not a number",
		"[critic]\neta = 2":                              "outside (0,1]",
		"[grid]\ncritic.etta = [1]":                      `did you mean "critic.eta"`,
		"[grid]\ncritic.eta = [1, 0]":                    "outside (0,1]",
		"[grid]\ncritic.eta = [1, 1.0]":                  "listed twice",
		"[grid]\ncritic.eta = 0.5":                       "list of values",
		"[grid]\ncritic.eta = []":                        "list of values",
		"[grid]\nactor.hidden = [32, 64]":                "want a list",
		"[grid]\nseeds = 3":                              "above the first table",
		"[grid]\nthreads = [1, 2]":                       "never changes",
		"[grid]\nschedule = ['constant']":                `only to the preset "paper"`,
		"[slurm]\ntime = 'an hour'":                      "not a time limit",
		"[slurm]\npartion = 'a'":                         `did you mean "slurm.partition"`,
		"[env_args]\ng = 1":                              "no Gymnasium task",
		"samples = 4":                                    "[search]",
		"[search]\ngamma = [0.9, 0.99]":                  "linear = [LOW, HIGH]",
		"[search]\ngamma.log = [0.9, 0.99]":              "`samples`",
		"[search]\ngamma.log = [0.9, 0.5]":               "must rise",
		"[search]\ngamma.linear = [0.9, 1]":              "outside (0,1)",
		"[search]\nactor.entropy.log = [0, 1]":           "must be positive",
		"[search]\npreset.linear = ['paper', 'default']": "under [grid]",
		"[grid]\ngamma = [0.5]\n[search]\ngamma.log = [0.1, 0.2]":        "varied twice",
		"seeds = 1e4\n[grid]\nlanes = " + ten + "horizon = [1, 2]":       "200000 trials, above the limit of 100000",
		"seeds = 1e3\n[grid]\nlanes = " + ten + "horizon = " + ten + "=": "toml",
	} {
		_, err := read(t, "envs = ['CartPole-v1']\n"+text)
		wrong, ok := errors.AsType[*settings.Error](err)
		if !ok || wrong.Line != 2+strings.Count(text, "\n") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q, on the last line", text, err, want)
		}
	}
	for _, text := range []string{"", "envs = []", "envs = [1]", "envs = ['a', 'a']"} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), "envs") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestSearchIsEvenAndExtends(t *testing.T) {
	const head, alpha, gamma = "envs = 'A'\nsamples = ", "actor.alpha = { log = [1e-5, 1e-1] }\n", "gamma = { linear = [0.999, 0.9999] }\n"
	few, many := mustRead(t, head+"16\n[search]\n"+alpha+gamma), mustRead(t, head+"36\n[search]\n"+gamma+alpha)
	if !reflect.DeepEqual(few.all(), many.all()[:len(few.all())]) {
		t.Error("more samples, with the lines swapped, do not begin with the same trials")
	}
	// 36 Halton points in bases 2 and 3 put one in each of 4 × 9 boxes.
	boxes := map[[2]int]bool{}
	for _, c := range many.Candidates {
		boxes[[2]int{int(math.Log10(c.Config.Actor.Alpha) + 5), int((c.Config.Gamma - 0.999) / 0.0001)}] = true
	}
	if len(boxes) != 36 {
		t.Errorf("the points fill %d of 36 boxes", len(boxes))
	}
	var lanes []int
	for _, c := range mustRead(t, head+"50\n[search]\nlanes.log = [1, 4]\n").Candidates {
		lanes = append(lanes, c.Config.Lanes)
	}
	if slices.Sort(lanes); !slices.Equal(lanes, []int{1, 2, 3, 4}) {
		t.Errorf("whole numbers: %v", lanes)
	}
}

func TestEnvArgsAndSlurm(t *testing.T) {
	p := mustRead(t, `envs = ["CartPole-v1", "gym:a.b:A-v0", "gym:B"]
seeds = [1_000_001, 7]
[env_args."gym:a.b:A-v0"]
g = 10.0
[env_args]
g = 3
desc = ["SF", [true, 1]]
[slurm]
time = 01:30:00
account = 1234
`)
	want := []map[string]string{{}, {"g": "10.0", "desc": `["SF",[true,1]]`}, {"g": "3", "desc": `["SF",[true,1]]`}}
	for i, env := range p.Envs {
		if !reflect.DeepEqual(env.Args, want[i]) {
			t.Errorf("%s has %v", env.Name, env.Args)
		}
	}
	if p.Slurm.Time != "01:30:00" || p.Slurm.Account != "1234" || !slices.Equal(p.FreshSeeds, []int64{1_000_000, 1_000_002}) {
		t.Errorf("got %+v and the fresh seeds %v", p.Slurm, p.FreshSeeds)
	}
}

func TestPack(t *testing.T) {
	for _, c := range []struct {
		file           string
		perTask, limit int
		want           []int
	}{
		{"envs = 'A'\nsteps = 2e5\nseeds = 150", 0, 1001, []int{75, 75}},
		{"envs = 'gym:A'\nsteps = 2e5\nseeds = 25", 0, 1001, []int{9, 8, 8}},
		{"envs = 'A'\nsteps = 1e9\nseeds = 3", 0, 1001, []int{1, 1, 1}},
		{"envs = 'A'\nsteps = 1e9\nseeds = 5", 0, 2, []int{3, 2}},
		{"envs = 'A'\nseeds = 7", 2, 3, []int{2, 2, 2}},
	} {
		var sizes []int
		for _, trials := range (Cluster{TrialsPerTask: c.perTask}).pack(mustRead(t, c.file).all(), c.limit) {
			sizes = append(sizes, len(trials))
		}
		if !slices.Equal(sizes, c.want) {
			t.Errorf("%+v: got %v", c, sizes)
		}
	}
}
