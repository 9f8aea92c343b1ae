//go:build ignore

// This program makes the policy that the example embeds.
package main

import (
	"context"
	"log"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

func main() {
	cfg := hba2c.Config{Target: new(500.0), Actor: hba2c.ActorConfig{Hidden: []int{16}}}
	policy, err := hba2c.Train(context.Background(), envs.CartPole, cfg)
	if err == nil {
		err = policy.Save("cartpole.safetensors")
	}
	if err != nil {
		log.Fatal(err)
	}
}
