// Command embed carries its policy inside it, and needs no other file. It
// builds as a small static binary, and as WebAssembly.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"

	"github.com/hba2c/hba2c"
)

//go:generate go run train.go

//go:embed cartpole.safetensors
var policyFile []byte

func main() {
	policy, err := hba2c.ReadPolicy(bytes.NewReader(policyFile))
	if err != nil {
		log.Fatal(err)
	}
	var action hba2c.Action
	for _, angle := range []float64{-0.1, 0.1} {
		// Position, velocity, angle and angular velocity.
		if err := policy.Act(&action, []float64{0, 0, angle, 5 * angle}); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("the pole is falling at %+.1f rad: push %s\n", angle, []string{"left", "right"}[action.Discrete[0]])
	}
}
