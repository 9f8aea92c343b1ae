// Package hba2c trains reinforcement-learning policies on a CPU with HB-A2C, the
// heavy-ball actor-critic of Dong et al. (arXiv 2408.06945), and runs them.
//
// Describe a simulator as an [Env], in its own units, and give it to [Train].
// The [Policy] that comes back can be saved, loaded and asked for actions from
// any goroutine. A [Trainer] adds metrics and checkpoints, and an [Agent] learns
// inside a program that has no simulator.
package hba2c
