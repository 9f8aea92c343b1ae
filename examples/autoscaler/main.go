// Autoscaler learns to size a service whose replicas take minutes to start, and
// compares its cost with that of the best target-utilisation rule. Both know when
// the jobs run. The policy also learns what to make of the bookings.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/examples/internal/contest"
)

func main() {
	result, err := contest.Run(context.Background(), newService, trackers())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("tuned rule: $%.2f for six hours (%v)\n", result.RuleCost, result.Rule)
	fmt.Printf("policy:     $%.2f for six hours (%.0f%% less)\n", result.PolicyCost, 100*result.Saving())
}

// A tracker aims at a utilisation for the busiest of the last few minutes, and
// starts more replicas on a schedule, in time for the jobs.
type tracker struct {
	percent, window, boost int
}

func trackers() (all []contest.Rule) {
	for percent := 60; percent <= 110; percent += 5 {
		for _, window := range []int{1, 2, 5, 15, 30} {
			for boost := 0; boost <= 24; boost += 4 {
				all = append(all, tracker{percent, window, boost})
			}
		}
	}
	return all
}

func (t tracker) String() string {
	return fmt.Sprintf("aim at %d%% utilisation; scale down after %d min; add %d replicas before the jobs", t.percent, t.window, t.boost)
}

func (t tracker) Start() contest.Controller {
	wanted, minute := make([]int, t.window), 0
	return func(a *hba2c.Action, obs []float64) error {
		wanted[minute%t.window] = needed(obs[obsTraffic] * 100 / float64(t.percent))
		minute++
		headroom := slices.Max(wanted) - needed(obs[obsTraffic])
		if obs[obsUntilJobs] <= startUp+1 {
			headroom += t.boost
		}
		a.Discrete[0], _ = slices.BinarySearch(headrooms[:len(headrooms)-1], headroom) // the least that is enough
		return nil
	}
}
