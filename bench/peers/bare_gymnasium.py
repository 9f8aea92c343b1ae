#!/usr/bin/env python3
"""Speed yardstick: how fast Gymnasium steps with no learner, and with random actions drawn beforehand."""

import argparse
import json
import time

import gymnasium as gym


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", required=True)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    env = gym.make(args.env)
    env.action_space.seed(args.seed)
    actions = [env.action_space.sample() for _ in range(args.steps)]
    env.reset(seed=args.seed)
    began = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    seconds = time.perf_counter() - began
    print(json.dumps({"steps": args.steps, "train_seconds": seconds, "steps_per_second": args.steps / seconds}))


if __name__ == "__main__":
    main()
