// Command act times Policy.Act against ONNX Runtime on the same 64x64 policies,
// one observation at a time, in rounds that take turns.
//
//	go run ./bench/act -python PYTHON
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/onnx"
)

//go:embed time_onnx.py
var script string

func main() {
	python := flag.String("python", "python3", "an interpreter that has onnxruntime")
	rounds := flag.Uint("rounds", 5, "timings behind each median")
	flag.Parse()
	fmt.Println("Nanoseconds for one decision: median (least-most). ONNX Runtime is called from Python;")
	fmt.Println("the last ratio leaves out what a call of an empty model costs.")
	fmt.Printf("%-12s %20s %20s %20s %7s %7s\n", "task", "Act", "ONNX Runtime", "empty model", "ratio", "net")
	for _, newEnv := range []func() hba2c.Env{envs.CartPole, envs.Pendulum} {
		if err := compare(newEnv, *python, max(*rounds, 1)); err != nil {
			log.Fatal(err)
		}
	}
}

func compare(newEnv func() hba2c.Env, python string, rounds uint) error {
	policy, err := hba2c.Train(context.Background(), newEnv, hba2c.Config{Steps: 20_000, Actor: hba2c.ActorConfig{Hidden: []int{64, 64}}})
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "hba2c-act")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var nothing onnx.Graph
	nothing.Output("action", nothing.Input("observation", onnx.Float64, 1), onnx.Float64, 1)
	model, empty := filepath.Join(dir, "policy.onnx"), filepath.Join(dir, "empty.onnx")
	if err := errors.Join(atomicfile.Write(model, policy.WriteONNX), atomicfile.Write(empty, nothing.Write)); err != nil {
		return err
	}
	ours, theirs, overhead := make(timings, rounds), make(timings, rounds), make(timings, rounds)
	for i := range rounds {
		if ours[i], err = timeAct(policy); err != nil {
			return err
		}
		timer := exec.Command(python, "-c", script, model, empty)
		timer.Stderr = os.Stderr
		out, err := timer.Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &theirs[i], &overhead[i])
		}
		if err != nil {
			return fmt.Errorf("timing ONNX Runtime with %s: %w", python, err)
		}
	}
	fmt.Printf("%-12s %20s %20s %20s %6.1fx %6.1fx\n", policy.Spec().Name, ours, theirs, overhead,
		theirs.median()/ours.median(), (theirs.median()-overhead.median())/ours.median())
	return nil
}

// timeAct varies the observation, so that no branch is always guessed right.
func timeAct(policy *hba2c.Policy) (nanoseconds float64, err error) {
	const calls, rows = 500_000, 1024
	size := policy.Spec().ObservationSize()
	obs := make([]float64, rows*size)
	for i := range obs {
		obs[i] = 0.1 * rand.NormFloat64()
	}
	action, began := policy.Spec().NewAction(), time.Now()
	for i := 0; i < calls && err == nil; i++ {
		err = policy.Act(&action, obs[i%rows*size:][:size])
	}
	return float64(time.Since(began).Nanoseconds()) / calls, err
}

type timings []float64

func (t timings) median() float64 { return slices.Sorted(slices.Values(t))[len(t)/2] }

func (t timings) String() string {
	return fmt.Sprintf("%.0f (%.0f-%.0f)", t.median(), slices.Min(t), slices.Max(t))
}
