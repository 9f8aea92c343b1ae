package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A measure is the number that a race is decided by.
type measure struct {
	unit           string
	of             func(outcome) float64
	higherIsBetter bool
}

// A run that missed its target counts with the time that it took. That
// flatters it, so the number of misses is printed.
var (
	trainTime = measure{"s", func(o outcome) float64 { return o.TrainSeconds }, false}
	wallTime  = measure{"s", func(o outcome) float64 { return o.wall }, false}
	rate      = measure{"steps/s", func(o outcome) float64 { return o.Rate }, true}
)

// race runs the contenders in turn for each seed, and prints their medians and
// quartiles. It returns how many times better the first is than each.
func race(task string, m measure, seeds int, contenders ...contender) []float64 {
	outcomes := make([][]outcome, len(contenders))
	for seed := range seeds {
		for i, c := range contenders {
			outcomes[i] = append(outcomes[i], c.run(*firstSeed+seed))
		}
	}
	ratios := make([]float64, len(contenders))
	first := quantile(outcomes[0], m.of, 0.5)
	for i, c := range contenders {
		median := quantile(outcomes[i], m.of, 0.5)
		if ratios[i] = median / first; m.higherIsBetter {
			ratios[i] = 1 / ratios[i]
		}
		fmt.Printf("%-20s %-12s %9s %s (%s to %s), %.0f steps", task, c.name, short(median), m.unit,
			short(quantile(outcomes[i], m.of, 0.25)), short(quantile(outcomes[i], m.of, 0.75)),
			quantile(outcomes[i], func(o outcome) float64 { return o.Steps }, 0.5))
		if missed := len(slices.DeleteFunc(outcomes[i], func(o outcome) bool { return o.Solved == nil || *o.Solved })); missed > 0 {
			fmt.Printf(", %d of %d missed", missed, seeds)
		}
		if i > 0 {
			fmt.Printf("   %.2fx", ratios[i])
		}
		fmt.Println()
	}
	return ratios
}

func quantile(outcomes []outcome, of func(outcome) float64, p float64) float64 {
	var values []float64
	for _, o := range outcomes {
		values = append(values, of(o))
	}
	slices.Sort(values)
	at := p * float64(len(values)-1)
	return stat.Mean([]float64{values[int(at)], values[int(math.Ceil(at))]}, nil)
}

func short(x float64) string {
	if x >= 1000 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
