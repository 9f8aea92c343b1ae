//go:build unix

package rundir_test

import (
	"math/rand/v2"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/hba2c/hba2c/internal/testtools"
)

func TestTensorBoardAndSafetensorsReadAKilledAndExtendedRun(t *testing.T) {
	python := testtools.Python(t, "tensorboard", "safetensors", "numpy")
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	if killUntilDone(t, dir, []string{"Pendulum-v1", "--steps", "100k"}, syscall.SIGKILL, 40*time.Millisecond, rng) == 0 {
		t.Error("the run was never killed")
	}
	launch(t, "resume", dir, "--steps", "120k").expect(t, 0)
	if output, err := exec.Command(python, "testdata/read_run.py", dir, "120000").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
