// Command gives a Go environment the whole of the hba2c command:
//
//	go run ./examples/command check Thermostat
//	go run ./examples/command train Thermostat --steps 100k
package main

import "github.com/hba2c/hba2c/cli"

func main() { cli.Main(newRoom) }
