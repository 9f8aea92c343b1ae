package main

import (
	"testing"

	"github.com/hba2c/hba2c/envtest"
	"github.com/hba2c/hba2c/examples/internal/contest"
)

func TestTheEnvironmentIsSound(t *testing.T) {
	if err := envtest.TestEnv(newService); err != nil {
		t.Fatal(err)
	}
}

func TestThePolicyBeatsTheTunedRule(t *testing.T) {
	if result, err := contest.Run(t.Context(), newService, trackers()); err != nil || !(result.Saving() > 0.05) {
		t.Fatalf("%+v, %v", result, err)
	}
}
