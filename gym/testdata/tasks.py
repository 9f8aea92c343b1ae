"""Small environments for the bridge's tests."""

import ctypes
import multiprocessing
import os
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces

Info = dict[str, Any]
Step = tuple[Any, Any, Any, Any, Info]


class Base(gym.Env[Any, Any]):
    """Two states, a reward of 1, and episodes that end only when a subclass says so."""

    observation_space: spaces.Space[Any] = spaces.Discrete(2)
    action_space: spaces.Space[Any] = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self.steps = 0
        return self.start()

    def step(self, action: Any) -> Step:
        self.steps += 1
        return self.advance(action)

    def start(self) -> tuple[Any, Info]:
        return 0, {}

    def advance(self, action: Any) -> Step:
        return 0, 1.0, False, False, {}


SPACES: dict[str, Callable[[], spaces.Space[Any]]] = {
    "discrete": lambda: spaces.Discrete(3, start=-1),
    "box": lambda: spaces.Box(-0.1, 0.7, (2, 3), np.float32),
    "tuple": lambda: spaces.Tuple([spaces.MultiBinary(2), spaces.Box(100, 200, (), np.float64)]),
    # Given as pairs, since Dict sorts the keys of a dict.
    "nested": lambda: spaces.Dict([
        ("zone", spaces.MultiDiscrete(np.array([[2, 3], [4, 5]]), np.int8, start=np.array([[1, -2], [0, 10]]))),
        ("arm", spaces.Tuple([
            spaces.Box(np.array([-np.inf, 0]), np.array([1, np.inf]), dtype=np.float64),
            spaces.Dict([("lamps", spaces.MultiBinary([2, 2])), ("gear", spaces.Discrete(4, start=7))]),
        ])),
        ("pixel", spaces.Box(0, 255, (1,), np.uint8)),
        ("flag", spaces.Box(0, 1, (1,), np.bool_)),  # type: ignore[arg-type]
        ("half", spaces.Box(-0.1, 0.1, (1,), np.float16)),
        ("count", spaces.Box(0, np.inf, (1,), np.int16)),
        ("nothing", spaces.Dict()),
    ]),
    "text": lambda: spaces.Dict({"note": spaces.Text(5)}),
    "sequence": lambda: spaces.Sequence(spaces.Discrete(2)),
    "screen": lambda: spaces.Box(0, 255, (210, 160, 3), np.uint8),
    "wide": lambda: spaces.Tuple([spaces.Box(0, 1, (20_000,))] * 2),
    "many": lambda: spaces.Discrete(10**12),
}


def assert_like(value: Any, sample: Any) -> None:
    """Asserts the types, shapes and order of keys that the space's own samples have."""
    assert type(value) is type(sample), (value, sample)
    if isinstance(sample, dict):
        assert list(value) == list(sample), (value, sample)
        assert_like(tuple(value.values()), tuple(sample.values()))
    elif isinstance(sample, tuple):
        for pair in zip(value, sample, strict=True):
            assert_like(*pair)
    else:
        assert (value.dtype, value.shape) == (sample.dtype, sample.shape), (value, sample)


class Echo(Base):
    """Observes its own action, which it checks."""

    def __init__(self, space: str) -> None:
        self.observation_space = self.action_space = SPACES[space]()

    def start(self) -> tuple[Any, Info]:
        self.action_space.seed(0)
        self.sample = self.action_space.sample()
        return self.sample, {}

    def advance(self, action: Any) -> Step:
        assert action in self.action_space, action
        assert_like(action, self.sample)
        # An observation's own order of keys must not matter.
        return dict(reversed(action.items())) if isinstance(action, dict) else action, 0.0, False, False, {}


class Masked(Base):
    """Pays for high choices, and fails on one that its mask forbade."""

    def __init__(self, form: str) -> None:
        self.form = form
        route = spaces.MultiDiscrete([2, 2], start=[1, 1])
        self.action_space = spaces.Discrete(4, start=1) if form in ("array", "list") else route
        if form == "dict":
            self.action_space = spaces.Dict([("speed", spaces.Box(0, 1)), ("route", route)])

    def start(self) -> tuple[Any, Info]:
        self.legal = np.concatenate([self.np_random.permutation([0, 1]) for _ in range(2)]).astype(np.int8)
        parts = (self.legal[:2], self.legal[2:])
        forms = {"list": [bool(x) for x in self.legal], "tuple": parts, "dict": {"route": parts, "speed": None}}
        return 0, {"action_mask": forms.get(self.form, self.legal)}

    def advance(self, action: Any) -> Step:
        choices = np.atleast_1d(action["route"] if self.form == "dict" else action)
        assert all(self.legal[2 * i + choice - 1] for i, choice in enumerate(choices)), (action, self.legal)
        obs, info = self.start()
        return obs, choices.sum(), False, False, info


class Ends(Base):
    def __init__(self, every: int, terminated: bool) -> None:
        self.every, self.terminated = every, terminated

    def advance(self, action: Any) -> Step:
        over = np.bool_(self.steps == self.every)
        return 0, 1, over and self.terminated, over, {}


class Reuses(Base):
    """Starts in either state and is truncated in state 1, which pays. All copies write to one array."""

    observation_space = spaces.Box(0, 1, (1,))
    buffer = np.zeros(1, np.float32)

    def start(self) -> tuple[Any, Info]:
        self.buffer[0] = self.state = self.np_random.integers(2)
        return self.buffer, {}

    def advance(self, action: Any) -> Step:
        self.buffer[0] = 1
        return self.buffer, self.state, False, True, {}


class NoSpec(Base):
    def start(self) -> tuple[Any, Info]:
        self.spec = None  # not before, since gymnasium.make sets it
        return super().start()


class Typed(Base):
    def __init__(self, **args: Any) -> None:
        print("arguments", sorted(args.items()))


class Chatty(Base):
    def __init__(self) -> None:
        print("made")

    def advance(self, action: Any) -> Step:
        print("from Python\0")
        os.write(1, b"from the descriptor\n")
        assert sys.stdin.read() == ""
        return super().advance(action)


def crash() -> None:
    print("last words")
    os._exit(9)


class Faulty(Base):
    """Goes wrong at its third step."""

    observation_space = spaces.Dict({"arm": spaces.Box(-1, 1, (2,))})

    def __init__(self, fault: str) -> None:
        self.fault = fault

    def start(self) -> tuple[Any, Info]:
        return {"arm": np.zeros(2)}, {}

    def advance(self, action: Any) -> Step:
        obs, _ = self.start()
        faults: dict[str, Callable[[], Any]] = {
            "nan": lambda: ({"arm": [0, np.nan]}, 0, False, False, {}),
            "shape": lambda: ({"arm": np.zeros(1)}, 0, False, False, {}),
            "key": lambda: ({"leg": np.zeros(2)}, 0, False, False, {}),
            "reward": lambda: (obs, np.inf, False, False, {}),
            "no_reward": lambda: (obs, None, False, False, {}),
            "old_api": lambda: (obs, 0, False, {}),
            "no_return": lambda: None,
            "late_mask": lambda: (obs, 0, False, False, {"action_mask": [1, 1]}),
            "raise": lambda: 1 / 0,
            "exit": lambda: sys.exit(7),
            "crash": crash,
            "hang": lambda: time.sleep(600),
        }
        return faults[self.fault]() if self.steps == 3 else (obs, 0, False, False, {})


class Stuck(Base):
    """Never returns from a step, and leaves the number of its process in a file."""

    def __init__(self, path: str, how: str) -> None:
        self.path, self.how = Path(path), how

    def advance(self, action: Any) -> Step:
        self.path.write_text(f"{os.getpid()}\n")
        ctypes.PyDLL(None).sleep(60) if self.how == "c" else time.sleep(60)  # PyDLL keeps the interpreter's lock
        return super().advance(action)


class Forks(Base):
    """Keeps its simulator in a process, and ends that in the usual way."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("fork")
        self.started = context.Event()
        self.simulator = context.Process(target=self.simulate)
        self.simulator.start()
        self.started.wait()

    def simulate(self) -> None:
        self.started.set()
        time.sleep(600)

    def close(self) -> None:
        self.simulator.terminate()
        self.simulator.join()


class Sloppy(Base):
    """Trains without an error, and is wrong."""

    observation_space = spaces.Box(0, 1, (1,), np.float64)
    shared: ClassVar[list[float]] = [0.0]

    def __init__(self, fault: str) -> None:
        self.fault = fault

    def start(self) -> tuple[Any, Info]:
        self.level = self.shared if self.fault == "shared" else [0.0]
        self.level[0] = random.random() if self.fault == "seed" else self.np_random.random()
        return self.level, {}

    def advance(self, action: Any) -> Step:
        self.level[0] *= 1.1 if self.fault == "bounds" else 0.9
        return self.level, 0, False, self.steps == 20 and self.fault != "end", {}


for name in ("Echo", "Masked", "Faulty", "Typed", "Chatty", "Stuck", "Forks"):
    gym.register(f"{name}-v0", f"{__name__}:{name}", max_episode_steps=10)
gym.register("Unwrapped-v0", f"{__name__}:Faulty", order_enforce=False)
for name in ("Ends", "Reuses", "NoSpec", "Sloppy"):
    gym.register(f"{name}-v0", f"{__name__}:{name}", order_enforce=False)
