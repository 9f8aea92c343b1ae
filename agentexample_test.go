package hba2c_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

// An Agent learns which of two codecs is faster for a payload's size.
func ExampleAgent() {
	agent, err := hba2c.NewAgent(hba2c.Spec{
		Observation: []hba2c.Field{hba2c.Box("kilobytes", 0, 100)},
		Action:      []hba2c.Field{hba2c.Discrete("codec", 2)},
	}, hba2c.Config{}, hba2c.AgentOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var action hba2c.Action
	for range 20_000 {
		size := 100 * rand.Float64()
		decision, err := agent.Decide(&action, []float64{size}, nil)
		if err != nil {
			log.Fatal(err)
		}
		milliseconds := []float64{1 + size/10, 5 + size/50}[action.Discrete[0]]
		if err := agent.Report(decision, -milliseconds); err != nil {
			log.Fatal(err)
		}
		agent.Wait() // only because this loop is faster than any real traffic
	}
	agent.Close()

	for _, size := range []float64{10, 90} {
		if err := agent.Policy().Act(&action, []float64{size}); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%g kB: codec %d\n", size, action.Discrete[0])
	}
	// Output:
	// 10 kB: codec 0
	// 90 kB: codec 1
}

// A heater's power shows in later temperatures, so its decisions form a Stream.
func ExampleStream() {
	agent, err := hba2c.NewAgent(hba2c.Spec{
		Observation: []hba2c.Field{hba2c.Box("celsius", 0, 50)},
		Action:      []hba2c.Field{hba2c.Box("kilowatts", 0, 2)},
	}, hba2c.Config{Gamma: 0.9}, hba2c.AgentOptions{})
	if err != nil {
		log.Fatal(err)
	}
	room, celsius := agent.NewStream(), 10.0
	var action hba2c.Action
	for minute := range 50_100 {
		if minute == 50_000 {
			agent.Freeze() // no more exploring
		}
		decision, err := room.Act(&action, []float64{celsius})
		if err != nil {
			log.Fatal(err)
		}
		celsius += 2*action.Continuous[0] - (celsius-10)/10
		if err := agent.Report(decision, -math.Abs(celsius-25)); err != nil {
			log.Fatal(err)
		}
		agent.Wait()
	}
	fmt.Println("within a degree:", math.Abs(celsius-25) < 1)
	agent.Close()
	// Output: within a degree: true
}
