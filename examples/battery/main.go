// Battery learns to run a home battery on a time-of-use tariff, and compares
// its bill with that of the best timer that an inverter's app could be set to.
// The policy also learns what to make of the weather forecast.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/examples/internal/contest"
)

func main() {
	result, err := contest.Run(context.Background(), newHome, timers())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("tuned rule: $%.2f a week (%v)\n", result.RuleCost, result.Rule)
	fmt.Printf("policy:     $%.2f a week (%.0f%% less)\n", result.PolicyCost, 100*result.Saving())
}

// A timer charges at night, and keeps a reserve for the evening's peak.
type timer struct {
	night, reserve float64 // kWh
	topUp          int     // the hour from which the grid makes up the reserve
}

func timers() (all []contest.Rule) {
	for night := 0.0; night < capacity+1; night++ {
		for reserve := 0.0; reserve < capacity; reserve++ {
			for topUp := 12; topUp <= 16; topUp++ {
				all = append(all, timer{night, reserve, topUp})
			}
		}
	}
	return all
}

func (t timer) String() string {
	return fmt.Sprintf("charge to %g kWh at night; keep %g kWh for the peak, topped up from %d:00", t.night, t.reserve, t.topUp)
}

func (t timer) Start() contest.Controller {
	return func(a *hba2c.Action, obs []float64) error {
		a.Discrete[0] = t.mode(int(obs[obsHour]), obs[obsCharge])
		return nil
	}
}

func (t timer) mode(hour int, charge float64) int {
	night, short := price(hour) == nightPrice, hour < 16 && charge < t.reserve
	switch {
	case night && charge < t.night, short && hour >= t.topUp:
		return gridCharge
	case night && charge < t.night+1, short:
		return hold
	}
	return selfUse
}
