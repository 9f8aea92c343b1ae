package main

import (
	"testing"

	"github.com/hba2c/hba2c/envtest"
	"github.com/hba2c/hba2c/examples/internal/contest"
)

func TestTheEnvironmentIsSound(t *testing.T) {
	if err := envtest.TestEnv(newHome); err != nil {
		t.Fatal(err)
	}
}

func TestThePolicyBeatsTheTunedRule(t *testing.T) {
	if result, err := contest.Run(t.Context(), newHome, timers()); err != nil || !(result.Saving() > 0.1) {
		t.Fatalf("%+v, %v", result, err)
	}
}
