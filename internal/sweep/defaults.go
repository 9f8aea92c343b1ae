package sweep

import (
	"cmp"
	"os"
	"slices"

	"github.com/hba2c/hba2c"
)

// earlierDefaults each fill in what a release gave the settings that a file left
// out, where today's differ, and list those that it left to the task. A trial's name
// holds a hash of its resolved settings, so a release that changes one adds an
// entry, or its sweeps would be refused.
var earlierDefaults = []func(*hba2c.Config) (blank []string){
	func(c *hba2c.Config) []string {
		if c.Actor.Hidden == nil {
			c.Actor.Hidden = []int{64, 64}
		}
		c.Actor.Alpha, c.Actor.Passes, c.Critic.Eta = cmp.Or(c.Actor.Alpha, 0.003), cmp.Or(c.Actor.Passes, 4), cmp.Or(c.Critic.Eta, 0.5)
		fixClipAndLambda(c)
		return nil
	},
	func(c *hba2c.Config) []string {
		if fixClipAndLambda(c); c.Critic.Eta == 0 {
			return []string{"critic.eta"}
		}
		return nil
	},
}

func fixClipAndLambda(c *hba2c.Config) {
	c.Actor.Clip, c.Critic.Lambda = cmp.Or(c.Actor.Clip, 0.2), cmp.Or(c.Critic.Lambda, new(0.95))
}

// keepDefaults gives the candidates the defaults that the folder's trials were started with.
func (s *Sweep) keepDefaults() {
	started := map[string]bool{}
	entries, _ := os.ReadDir(s.path(trialsFolder)) // claim reports a failure
	for _, e := range entries {
		started[trialsFolder+"/"+e.Name()] = true
	}
	found := func(candidates []Candidate) int {
		return len(slices.DeleteFunc(s.trials(trialsFolder, candidates, s.Seeds), func(t Trial) bool { return !started[t.Run] }))
	}
	most := found(s.Candidates)
	for _, fill := range earlierDefaults {
		earlier := slices.Clone(s.Candidates)
		for i := range earlier {
			if c := &earlier[i]; c.Config.Preset == hba2c.PresetDefault {
				c.Config = c.given
				blank := fill(&c.Config)
				c.Config, _ = c.Config.Resolve() // it has been resolved once, and the defaults were valid
				c.identity = identity(c.Config, blank...)
			}
		}
		if count := found(earlier); count > most {
			most, s.Candidates = count, earlier
		}
	}
}
