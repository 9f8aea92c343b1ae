// Command hba2c trains reinforcement-learning policies. Run it with --help.
package main

import (
	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/cli"
)

func main() { cli.Main[hba2c.Env]() }
