"""Plays an exported model in Gymnasium: play_onnx.py MODEL ENV EPISODES. Prints the returns' mean and spread."""

import json
import sys

import gymnasium
import numpy as np
import onnxruntime

model = onnxruntime.InferenceSession(sys.argv[1])
env = gymnasium.make(sys.argv[2])
returns = []
for seed in range(int(sys.argv[3])):
    obs, info = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        inputs = {"observation": np.asarray(obs, np.float64).reshape(1, -1)}
        if "action_mask" in info:
            inputs["action_mask"] = info["action_mask"].astype(bool).reshape(1, -1)
        action = model.run(["action"], inputs)[0][0]
        if not env.action_space.contains(action):
            sys.exit(f"{action!r} is not in {env.action_space}")
        obs, reward, terminated, truncated, info = env.step(action)
        total, over = total + float(reward), terminated or truncated
    returns.append(total)
print(json.dumps({"return": np.mean(returns), "return_std": np.std(returns)}))
