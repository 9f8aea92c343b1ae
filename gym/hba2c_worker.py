"""Steps batches of Gymnasium environments for hba2c.

A request is four little-endian uint32 (operation, batch, lanes, bytes to follow)
and a body. A reply is two (failed, bytes to follow) and a body, which after a
failure is JSON. worker.go is the other end.
"""

import ast
import json
import struct
import traceback
from typing import Any, BinaryIO

import gymnasium as gym
import numpy as np
from hba2c_spaces import ActionReader, Fault, choices_of, describe, mask_writer, observation_writer, size_of

OPEN, MAKE, RESET, STEP, RENDER, CLOSE = range(6)
REQUEST, REPLY = struct.Struct("<4I"), struct.Struct("<2I")
RUNNING, TERMINATED, TRUNCATED = range(3)
RESULTS = {"reset": "obs, info", "step": "obs, reward, terminated, truncated, info"}


def typed(text: str) -> Any:
    """Reads an argument as JSON or as a Python literal, or else leaves it a string."""
    for read in (json.loads, ast.literal_eval):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError):
            pass
    return text


class Task:
    """What all the batches share."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.id = request["id"]
        self.args = {key: typed(text) for key, text in (request["args"] or {}).items()}
        env = self.make()
        self.observations, self.actions = env.observation_space, env.action_space
        self.description: dict[str, Any] = {
            "observation": describe(self.observations, "observation", request["limit"]),
            "action": describe(self.actions, "action", request["limit"]),
        }
        self.choices = choices_of(self.actions)
        self.masked = self.choices > 0 and "action_mask" in unpack(env.reset(seed=0), "reset", 2)[1]
        self.drawable = "rgb_array" in env.metadata.get("render_modes", ())
        self.description["masked"] = self.masked
        if (spec := env.spec) is not None:
            self.description["time_limit"] = max(int(spec.max_episode_steps or 0), 0)
            if spec.reward_threshold is not None and np.isfinite(spec.reward_threshold):
                self.description["threshold"] = float(spec.reward_threshold)
        env.close()

    def make(self, **extra: Any) -> Any:
        try:
            # hba2c checks every step itself, where Gymnasium checks only the first.
            return gym.make(self.id, **{"disable_env_checker": True, **self.args, **extra})
        except gym.error.DependencyNotInstalled as error:
            raise Fault(str(error)) from None
        except (gym.error.UnregisteredEnv, gym.error.DeprecatedEnv) as error:
            raise Fault(f"{error} An environment of your own is named gym:MODULE:ID.") from None
        except ModuleNotFoundError as error:
            missing = getattr(error.__cause__, "name", error.name)
            raise Fault(
                f"Python has no module {missing!r}: install it, or put it in the current folder or on PYTHONPATH"
            ) from None


def unpack(result: Any, method: str, count: int) -> Any:
    if not isinstance(result, tuple) or len(result) != count or not isinstance(result[-1], dict):
        raise Fault(f"{method} must return ({RESULTS[method]}), where info is a dict")
    return result


class Batch:
    """Environments that are stepped by one message. Replies have a row for each lane asked for."""

    def __init__(self, task: Task, lanes: int, drawn: bool) -> None:
        self.task = task
        self.envs = [task.make(**({"render_mode": "rgb_array"} if drawn and task.drawable else {})) for _ in range(lanes)]
        self.obs = np.zeros((lanes, size_of(task.observations)), "<f8")
        self.masks = np.ones((lanes, task.choices if task.masked else 0), bool)
        self.write_obs = observation_writer(task.observations, self.obs)
        self.write_mask = mask_writer(task.actions, self.masks)
        self.actions = ActionReader(task.actions)
        self.lane = -1  # the one in hand, for errors

    def take_mask(self, k: int, info: dict[str, Any]) -> None:
        if self.task.choices and self.task.masked != ("action_mask" in info):
            raise Fault('info["action_mask"] must come from reset and from every step, or from none')
        if self.task.masked:
            self.write_mask(k, info["action_mask"])

    def reset(self, count: int, body: bytes) -> bytes:
        numbers = struct.unpack(f"<{2 * count}q", body)
        for k in range(count):
            self.lane = numbers[k]
            obs, info = unpack(self.envs[self.lane].reset(seed=numbers[count + k]), "reset", 2)
            self.write_obs(k, obs)
            self.take_mask(k, info)
        return self.obs[:count].tobytes() + self.masks[:count].tobytes()

    def step(self, count: int, body: bytes) -> bytes:
        discrete, continuous = self.actions.widths
        lanes = struct.unpack_from(f"<{count}q", body)
        actions = self.actions.read((
            np.ndarray((count, discrete), "<i8", body, 8 * count),
            np.ndarray((count, continuous), "<f8", body, 8 * count * (1 + discrete)),
        ))
        envs, write_obs, masked = self.envs, self.write_obs, self.task.masked
        rewards, ends = [0.0] * count, bytearray(count)
        for k, self.lane in enumerate(lanes):
            result = envs[self.lane].step(actions[k])
            obs, reward, terminated, truncated, info = result if result and len(result) == 5 else unpack(result, "step", 5)
            write_obs(k, obs)
            try:
                rewards[k] = float(reward.item() if type(reward) is np.ndarray else reward)
            except (TypeError, ValueError):
                raise Fault(f"the reward is {reward!r}, not a number") from None
            if terminated or truncated:
                ends[k] = TERMINATED if terminated else TRUNCATED
            elif masked or (info and "action_mask" in info):
                self.take_mask(k, info)
        return b"".join((self.obs[:count].data, self.masks[:count].tobytes(), struct.pack(f"<{count}d", *rewards), ends))

    def render(self) -> bytes:
        if not self.task.drawable:
            raise Fault("the environment has no rgb_array render mode")
        picture = np.asarray(self.envs[0].render(), np.uint8)
        if picture.ndim != 3 or picture.shape[2] < 3:
            raise Fault(f"render gave shape {picture.shape}, not (height, width, 3)")
        return struct.pack("<2I", *picture.shape[:2]) + picture[:, :, :3].tobytes()

    def close(self) -> None:
        for env in self.envs:
            env.close()


class Worker:
    task: Task

    def __init__(self) -> None:
        self.batches: dict[int, Batch] = {}

    def answer(self, operation: int, number: int, count: int, body: bytes) -> bytes:
        if operation == STEP:
            return self.batches[number].step(count, body)
        if operation == RESET:
            return self.batches[number].reset(count, body)
        if operation == RENDER:
            return self.batches[number].render()
        if operation == OPEN:
            self.task = Task(json.loads(body))
            return json.dumps(self.task.description).encode()
        if operation == MAKE:
            self.batches[number] = Batch(self.task, count, drawn=body == b"\1")
        else:
            self.batches.pop(number).close()
        return b""

    def explain(self, error: Exception, number: int) -> bytes:
        text = str(error)
        if not isinstance(error, Fault):
            frames = traceback.format_exception(type(error), error, error.__traceback__)
            text = "Python raised an exception:\n" + "".join(f for f in frames if 'File "<hba2c ' not in f).rstrip()
            if "unpack" in str(error) and "gymnasium" in traceback.extract_tb(error.__traceback__)[-1].filename:
                text += f"\nstep must return ({RESULTS['step']})"  # a wrapper met it first
        lane = self.batches[number].lane if number in self.batches else -1
        return json.dumps({"lane": lane, "message": text}).encode()


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    worker = Worker()
    while len(header := requests.read(REQUEST.size)) == REQUEST.size:
        operation, number, count, size = REQUEST.unpack(header)
        try:
            failed, body = 0, worker.answer(operation, number, count, requests.read(size))
        except Exception as error:
            failed, body = 1, worker.explain(error, number)
        replies.write(REPLY.pack(failed, len(body)) + body)
        replies.flush()
