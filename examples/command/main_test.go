package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_EXAMPLE") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestTheRoomGetsTheWholeCommand(t *testing.T) {
	var result struct {
		OK     bool
		Return float64
	}
	folder := filepath.Join(t.TempDir(), "run")
	for _, args := range [][]string{{"check", "Thermostat"}, {"train", "Thermostat", "--steps", "100k", "--out", folder}, {"eval", folder}} {
		cmd := exec.Command(os.Args[0], append(args, "--json")...)
		cmd.Env = append(os.Environ(), "RUN_EXAMPLE=1")
		out, err := cmd.Output()
		if err != nil || json.Unmarshal(out, &result) != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	if meanError := -result.Return / 144; !result.OK || meanError <= 0 || meanError > 0.5 {
		t.Errorf("check passed: %v; the room is %.2f °C off on average", result.OK, meanError)
	}
}
