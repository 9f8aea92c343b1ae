package gym_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/gym"
	"github.com/hba2c/hba2c/internal/testtools"
)

func TestNoWorkerOutlivesAKilledParent(t *testing.T) {
	if args := os.Getenv("STUCK_ARGS"); args != "" { // this is the parent
		train(t, open(t, "tasks:Stuck-v0", strings.Split(args, "\n")...).NewEnv, hba2c.Config{})
	}
	testtools.Python(t, "gymnasium")
	for _, how := range []string{"python", "c"} {
		t.Run(how, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pid")
			parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestNoWorkerOutlivesAKilledParent")
			parent.Env = append(os.Environ(), "STUCK_ARGS=path="+path+"\nhow="+how)
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			var pid int
			await(t, "the worker's first step", func() bool {
				text, _ := os.ReadFile(path)
				_, err := fmt.Sscanln(string(text), &pid)
				return err == nil
			})
			if err := parent.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = parent.Wait() // it was killed
			await(t, "the worker's end", func() bool {
				stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
				return err != nil || strings.Contains(string(stat), ") Z ") // ended, though not yet reaped
			})
		})
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never came", what)
		}
	}
}

// A worker ignores SIGTERM, and a process that it forks must not.
func TestAnEnvironmentCanTerminateItsOwnProcess(t *testing.T) {
	if _, err := tryOpen(t, "tasks:Forks-v0", gym.Options{Timeout: 10 * time.Second}); err != nil {
		t.Error(err)
	}
}
