package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"
)

type goal struct{ env, target, every string }

// Both sides check the target at the same interval.
var (
	classic = []goal{{"CartPole-v1", "475", "2048"}, {"Acrobot-v1", "-100", "2048"}, {"Pendulum-v1", "-200", "2048"}}
	long    = []goal{{"LunarLander-v3", "200", "49152"}, {"HalfCheetah-v5", "3000", "49152"}}
)

func (g goal) ourFlags() []string {
	return []string{"--target=" + g.target, "--set", "eval_every=" + g.every}
}
func (g goal) peerFlags() []string { return []string{"--target=" + g.target, "--eval-every", g.every} }

func chosen(goals []goal) []goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return *only != "" && g.env != *only })
}

// withAVX2 is the same run on the narrower kernels.
func (c contender) withAVX2() contender {
	c.name, c.env = "hba2c AVX2", []string{"GODEBUG=cpu.avx512f=off"}
	return c
}

// withPeersActor is the same run with as large an actor as the peers have.
func (c contender) withPeersActor() contender {
	c.name, c.words = "hba2c 64x64", append(slices.Clip(c.words), "--set", "actor.hidden=64,64")
	return c
}

func (c contender) onTwoCores() contender {
	c.name, c.cores = "two cores", *pair
	return c
}

func timeToTarget() {
	fmt.Println("Training time to the target, on one core: median (quartiles), and the ratio to hba2c")
	var leads []float64
	for _, g := range chosen(classic) {
		us := ours(g.env, g.ourFlags()...)
		contenders := []contender{us, peer("jax", "a2c", g.env, g.peerFlags()...).cached(), peer("jax", "ppo", g.env, g.peerFlags()...).cached(), us.withAVX2(), us.withPeersActor()}
		if *rlTools != "" && g.env == "Pendulum-v1" {
			contenders = append(contenders, contender{name: "RLtools PPO", cores: *core, words: append([]string{*rlTools}, g.peerFlags()...)})
		}
		ratios := race(g.env, trainTime, *seeds, contenders...)
		leads = append(leads, min(ratios[1], ratios[2]))
	}
	fmt.Printf("Against the faster of JAX A2C and JAX PPO: %.1fx, with the geometric mean %.1fx\n", leads, stat.GeometricMean(leads, nil))
}

func stepsPerSecond() {
	fmt.Println("Steps per second over a million, on one core")
	for _, g := range chosen(classic) {
		race(g.env, rate, *slowSeeds, ours(g.env), peer("jax", "ppo", g.env).cached(), ours(g.env).withAVX2(), ours(g.env).withPeersActor())
	}
}

func wholeCommand() {
	fmt.Println("The whole command to the target, from start to exit, on one core")
	for _, g := range chosen(classic) {
		algorithm := "a2c" // the faster on each task, for both peers
		if g.env == "Pendulum-v1" {
			algorithm = "ppo"
		}
		race(g.env, wallTime, *slowSeeds, ours(g.env, g.ourFlags()...),
			peer("jax", algorithm, g.env, g.peerFlags()...), peer("sb3", algorithm, g.env, g.peerFlags()...))
	}
}

func twoCores() {
	fmt.Println("Two cores against one")
	small := ours("Pendulum-v1")
	race("defaults", rate, 2**slowSeeds, small.onTwoCores(), small)
	large := ours("Pendulum-v1", "--steps", "200k", "--set", "lanes=256", "--set", "actor.hidden=256,256")
	race("256 lanes, 256x256", rate, 2**slowSeeds, large.onTwoCores(), large)
}

func bridgeRate() {
	fmt.Println("Training through the bridge, against Gymnasium stepped with actions drawn beforehand")
	for _, g := range chosen(append(classic[:1:1], long...)) {
		bare := contender{name: "bare", cores: *core, words: []string{*sb3Python, "bench/peers/bare_gymnasium.py", "--env", g.env}}
		for _, steps := range []string{"100k", "500k"} { // frames have their full size only in the longer run
			us := ours("gym:"+g.env, "--python", *sb3Python, "--steps", steps, "--set", "eval_episodes=1", "--set", "eval_every=1e9")
			race(g.env+" "+steps, rate, *slowSeeds, us, bare, us.onTwoCores())
		}
	}
}

func longTasks() {
	fmt.Println("Training time to the target through the bridge, on one core")
	for _, g := range chosen(long) {
		race(g.env, trainTime, *slowSeeds, ours("gym:"+g.env, append(g.ourFlags(), "--python", *sb3Python)...), peer("sb3", "ppo", g.env, g.peerFlags()...))
	}
}
