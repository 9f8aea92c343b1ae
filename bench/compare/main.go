// Command compare times hba2c against its peers, turn and turn about on the
// same cores, and prints ratios. bench/run sets up the peers and calls it.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	product   = flag.String("hba2c", "hba2c", "the `program` to time")
	jaxPython = flag.String("jax", "python3", "a `Python` for bench/peers/jax_peer.py")
	sb3Python = flag.String("sb3", "python3", "a `Python` for bench/peers/sb3_peer.py, and for the bridge")
	rlTools   = flag.String("rltools", "", "a `program` that trains Pendulum, and takes and prints what jax_peer.py does")
	seeds     = flag.Int("seeds", 20, "runs of each program on each task")
	slowSeeds = flag.Int("slow-seeds", 3, "the same, where a run takes long")
	firstSeed = flag.Int("first-seed", 1000, "the first seed")
	core      = flag.String("core", "0", "the core that every program is pinned to")
	pair      = flag.String("pair", "0,1", "the two cores of the sections that use two")
	only      = flag.String("env", "", "only this task")
)

var sections = map[string]func(){
	"target": timeToTarget, "rate": stepsPerSecond, "whole": wholeCommand,
	"cores": twoCores, "bridge": bridgeRate, "long": longTasks,
}

var scratch string

func main() {
	log.SetFlags(0)
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"target", "rate"}
	}
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("no section %q; there are %v", name, slices.Sorted(maps.Keys(sections)))
		}
	}
	scratch = must(os.MkdirTemp("", "hba2c-bench"))
	defer os.RemoveAll(scratch)
	for _, name := range names {
		sections[name]()
		fmt.Println()
	}
}

// An outcome is what one run printed, and how long its process took.
type outcome struct {
	Steps        float64
	Solved       *bool
	TrainSeconds float64 `json:"train_seconds"`
	Rate         float64 `json:"steps_per_second"`
	wall         float64
}

// A contender is a command that takes --seed and prints an outcome.
type contender struct {
	name, cores string
	words, env  []string
}

func ours(env string, flags ...string) contender {
	words := []string{*product, "train", env, "--json", "--out", filepath.Join(scratch, "run")}
	return contender{name: "hba2c", cores: *core, words: append(words, flags...)}
}

func peer(name, algorithm, env string, flags ...string) contender {
	python := map[string]string{"jax": *jaxPython, "sb3": *sb3Python}[name]
	words := []string{python, "bench/peers/" + name + "_peer.py", "--algo", algorithm, "--env", env}
	return contender{name: strings.ToUpper(name + " " + algorithm), cores: *core, words: append(words, flags...)}
}

// cached saves JAX from compiling the same program for every seed.
func (c contender) cached() contender {
	c.env = []string{"JAX_COMPILATION_CACHE_DIR=" + filepath.Join(scratch, "jax"), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0"}
	return c
}

func (c contender) run(seed int) (o outcome) {
	check(os.RemoveAll(filepath.Join(scratch, "run")))
	cmd := exec.Command("taskset", slices.Concat([]string{"-c", c.cores}, c.words, []string{"--seed", fmt.Sprint(seed)})...)
	// A pinned OPENBLAS_CORETYPE would slow the peers down.
	cmd.Env = slices.DeleteFunc(append(os.Environ(), c.env...), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	began := time.Now()
	out, err := cmd.Output()
	if o.wall = time.Since(began).Seconds(); err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	check(json.Unmarshal(out, &o))
	return o
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
