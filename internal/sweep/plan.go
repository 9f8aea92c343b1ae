package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/gym"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/settings"
	"github.com/hba2c/hba2c/internal/slurm"
)

// A Plan is every candidate on every task with every seed.
type Plan struct {
	File       string
	Envs       []Env
	EnvsEntry  settings.Entry // to blame for a task that cannot be opened
	Seeds      []int64
	FreshSeeds []int64  // for the winner
	Keys       []string // the varied settings
	Candidates []Candidate
	Python     string
	Slurm      struct {
		slurm.Resources
		TrialsPerTask int
	}
}

// An Env is a task as `train` takes it.
type Env struct {
	Name string
	Args map[string]string
}

func (e Env) isGym() bool { return strings.HasPrefix(e.Name, gym.Prefix) }

// A Candidate is one choice of the varied settings.
type Candidate struct {
	Values   []any        // in the order of Plan.Keys
	Config   hba2c.Config // resolved
	given    hba2c.Config // before that
	identity string
}

// A Trial is one run.
type Trial struct {
	// Run is its folder inside the sweep's, with slashes. The name holds a hash
	// of all that decides the result, so other settings can never claim it.
	Run    string
	Env    Env
	Config hba2c.Config
}

// neutralKeys are the settings that never change a result.
var neutralKeys = []string{"threads", "checkpoint_seconds", "memory_limit_gb"}

// identity is equal for resolved settings that give equal runs. The blank
// keys count as left to the task.
func identity(cfg hba2c.Config, blank ...string) string {
	hash := sha256.New()
	for _, s := range cfg.Settings() {
		if slices.Contains(blank, s.Key) {
			s.Value = nil
		}
		if !slices.Contains(neutralKeys, s.Key) {
			fmt.Fprintln(hash, s.Key, s.Value)
		}
	}
	return string(hash.Sum(nil))
}

// trials lists the runs by candidate, then task, then seed.
func (p *Plan) trials(folder string, candidates []Candidate, seeds []int64) []Trial {
	trials := make([]Trial, 0, len(candidates)*len(p.Envs)*len(seeds))
	for _, c := range candidates {
		for _, env := range p.Envs {
			hash := sha256.Sum256(fmt.Appendf(nil, "%q %s", env, c.identity))
			for _, seed := range seeds {
				t := Trial{fmt.Sprintf("%s/%s-%x", folder, rundir.Name(env.Name, seed), hash[:6]), env, c.Config}
				t.Config.Seed = seed
				trials = append(trials, t)
			}
		}
	}
	return trials
}

// chooseFreshSeeds takes seeds far from the sweep's, which stay fresh when it is extended.
func (p *Plan) chooseFreshSeeds(count int) {
	if count == 0 {
		count = min(len(p.Seeds), max(5, 10/len(p.Envs)))
	}
	used := slices.Sorted(slices.Values(p.Seeds))
	for seed := int64(1_000_000); len(p.FreshSeeds) < count; seed++ {
		if _, found := slices.BinarySearch(used, seed); !found {
			p.FreshSeeds = append(p.FreshSeeds, seed)
		}
	}
}

// cell writes a setting's value as --set takes it.
func cell(value any) string {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []int:
		text, _ := json.Marshal(v) // whole numbers have no way to fail
		return string(text)
	}
	return fmt.Sprint(value)
}

// label names a candidate by its values.
func (p *Plan) label(c Candidate) string {
	if len(p.Keys) == 0 {
		return "as given"
	}
	words := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		words[i] = key + "=" + cell(c.Values[i])
	}
	return strings.Join(words, " ")
}
