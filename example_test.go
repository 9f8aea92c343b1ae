package hba2c_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

// A room loses heat to the outside, and should be kept at 21 °C.
type room struct{ inside, outside float64 }

func newRoom() *room { return new(room) }

func (*room) Spec() hba2c.Spec {
	return hba2c.Spec{
		Observation: []hba2c.Field{hba2c.Box("inside_celsius", -20, 60), hba2c.Box("outside_celsius", -20, 40)},
		Action:      []hba2c.Field{hba2c.Box("heater_watts", 0, 3000)},
		TimeLimit:   96,
	}
}

func (r *room) Reset(rng *rand.Rand, obs []float64) error {
	r.inside, r.outside = 12+12*rng.Float64(), -5+15*rng.Float64()
	obs[0], obs[1] = r.inside, r.outside
	return nil
}

func (r *room) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	r.inside += a.Continuous[0]/1000 - 0.08*(r.inside-r.outside)
	obs[0], obs[1] = r.inside, r.outside
	return -math.Abs(r.inside - 21), hba2c.Running, nil
}

func Example() {
	policy, err := hba2c.Train(context.Background(), newRoom, hba2c.Config{Steps: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	var action hba2c.Action
	for _, inside := range []float64{14, 24} {
		if err := policy.Act(&action, []float64{inside, 5}); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("at %g °C: %.0f kW\n", inside, action.Continuous[0]/1000)
	}
	// Output:
	// at 14 °C: 3 kW
	// at 24 °C: 0 kW
}

func ExampleTrainer() {
	trainer, err := hba2c.NewTrainer(envs.CartPole, hba2c.Config{Target: new(475.0)})
	if err != nil {
		log.Fatal(err)
	}
	defer trainer.Close()
	result, err := trainer.Run(context.Background(), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("solved:", *result.Solved)
	// Output: solved: true
}

func ExampleResume() {
	first, err := hba2c.NewTrainer(envs.Pendulum, hba2c.Config{Steps: 8000})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := first.Run(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	var saved bytes.Buffer
	if err := first.WriteCheckpoint(&saved); err != nil {
		log.Fatal(err)
	}
	first.Close()

	checkpoint, err := hba2c.ReadCheckpoint(&saved)
	if err != nil {
		log.Fatal(err)
	}
	second, err := hba2c.Resume(checkpoint, envs.Pendulum, hba2c.ResumeOptions{Steps: 20_000})
	if err != nil {
		log.Fatal(err)
	}
	defer second.Close()
	result, err := second.Run(context.Background(), nil)
	fmt.Println(checkpoint.Steps, result.Steps, err)
	// Output: 8000 20000 <nil>
}

func ExampleEvaluate() {
	policy, err := hba2c.Train(context.Background(), envs.Pendulum, hba2c.Config{Steps: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	evaluation, err := hba2c.Evaluate(context.Background(), policy, envs.Pendulum, hba2c.Config{EvalEpisodes: 200})
	fmt.Println(evaluation.Episodes, evaluation.Return > -200, err)
	// Output: 200 true <nil>
}
