package lab_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/hba2c/hba2c/lab"
)

// Solve a random MDP whose features are badly conditioned.
func Example() {
	rng := rand.New(rand.NewPCG(1, 2))
	m, err := lab.Garnet(rng, 20, 3, 5, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	if m, err = m.WithRandomFeatures(rng, 4, 1000); err != nil {
		log.Fatal(err)
	}
	s, err := lab.Solve(context.Background(), m, lab.SolveSettings{Horizon: 10, Beta: 0.01})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Assumption 2:", s.Assumption2.Holds)
	fmt.Println("least T:", s.LeastT)
	// Output:
	// Assumption 2: true
	// least T: 22
}
