"""Translates between Gymnasium's spaces and hba2c's flat rows of numbers."""

import base64
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Array = NDArray[Any]
Writer = Callable[[int, Any], None]  # puts a value in row k


class Fault(Exception):
    """A mistake that needs no traceback to explain."""


def children(space: Any) -> list[tuple[Any, Any]] | None:
    """The keys and spaces inside a Dict or Tuple, in its own order."""
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    if isinstance(space, spaces.Tuple):
        return list(enumerate(space.spaces))
    return None


def join(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)


def leaves(space: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    inside = children(space)
    if inside is None:
        yield path, space
    for key, child in inside or []:
        yield from leaves(child, join(path, key))


def bounds(space: Any) -> tuple[str, Any, Any] | None:
    """The kind, and the inclusive bounds, of a supported fundamental space."""
    if isinstance(space, spaces.Box):
        # A Box of integers holds its type's largest value for infinity.
        return "box", np.where(space.bounded_below, space.low, -np.inf), np.where(space.bounded_above, space.high, np.inf)
    if isinstance(space, spaces.Discrete):
        return "discrete", space.start, int(space.start) + int(space.n) - 1
    if isinstance(space, spaces.MultiDiscrete):
        return "multi_discrete", space.start, space.start.astype(np.int64) + space.nvec - 1
    if isinstance(space, spaces.MultiBinary):
        return "multi_binary", 0, 1
    return None


def describe(space: Any, role: str, limit: int) -> list[dict[str, Any]]:
    """The space as hba2c's fields."""
    fields = []
    for path, leaf in leaves(space):
        found = bounds(leaf)
        if found is None:
            raise Fault(
                f"{role} field {path or role!r} is a {type(leaf).__name__}, which is not supported: use Box, "
                "Discrete, MultiDiscrete or MultiBinary, alone or in a Dict or Tuple"
            )
        if (size := math.prod(leaf.shape)) > limit:
            raise Fault(f"{role} field {path or role!r} has {size} entries, above the limit of {limit}")
        kind, low, high = found
        fields.append({
            "name": path or role,
            "kind": kind,
            "shape": [int(n) for n in leaf.shape],
            "integer": kind == "box" and leaf.dtype.kind != "f",
            # As bytes, since JSON has no infinity.
            "bounds": [base64.b64encode(np.asarray(b, "<f8").tobytes()).decode() for b in (low, high)],
        })
    return fields


def size_of(space: Any) -> int:
    return sum(math.prod(leaf.shape) for _, leaf in leaves(space))


def choices_of(space: Any) -> int:
    """The length of the space's flat mask."""
    found = [(*described, leaf.shape) for _, leaf in leaves(space) if (described := bounds(leaf))]
    return sum(int(np.broadcast_to(high - low + 1, shape).sum()) for kind, low, high, shape in found if kind != "box")


def each_child(
    what: str, space: Any, rows: Array, path: str, width: Callable[[Any], int], make: Callable[[Any, Array, str], Writer]
) -> Writer:
    """A writer that gives each part of a Dict or Tuple its own columns."""
    parts, at = [], 0
    for key, child in children(space) or []:
        if size := width(child):
            parts.append((key, make(child, rows[:, at : at + size], join(path, key))))
            at += size

    def write(k: int, value: Any) -> None:
        for key, part in parts:
            try:
                item = value[key]
            except (LookupError, TypeError):
                raise Fault(f"the {what} has no field {join(path, key)!r}: it is a {type(value).__name__}") from None
            part(k, item)

    return write


def observation_writer(space: Any, rows: Array, path: str = "") -> Writer:
    """Copies at once, since an environment may reuse its arrays."""
    if children(space) is not None:
        return each_child("observation", space, rows, path, size_of, observation_writer)
    shape = space.shape
    shaped = rows.reshape(len(rows), *shape)  # a view, since only the last axis is split

    def write(k: int, value: Any) -> None:
        try:
            # Checked here, or NumPy would broadcast a wrong shape without a word.
            found = () if type(value) is int else value.shape if type(value) is np.ndarray else np.shape(value)
            if found != shape:
                raise Fault(
                    f"observation field {path or 'observation'!r} has shape {found}, not {shape}: "
                    "reshape it, or change observation_space"
                )
            shaped[k] = value
        except (TypeError, ValueError) as error:
            raise Fault(f"observation field {path or 'observation'!r} is not an array of numbers: {error}") from None

    return write


def flatten(mask: Any) -> Array:
    nested = isinstance(mask, (tuple, list)) and len(mask) > 0 and not np.isscalar(mask[0])
    return np.concatenate([flatten(part) for part in mask]) if nested else np.ravel(mask)


def mask_writer(space: Any, rows: Array, path: str = "") -> Writer:
    """Takes the masks that space.sample takes, or one flat array for the whole space."""
    by_parts = children(space) is not None and each_child("action mask", space, rows, path, choices_of, mask_writer)
    size = rows.shape[1]

    def write(k: int, mask: Any) -> None:
        if mask is None:
            rows[k] = True
        elif by_parts and isinstance(mask, (Mapping, tuple)):
            by_parts(k, mask)
        elif len(flat := flatten(mask)) == size:
            rows[k] = flat
        elif isinstance(space, spaces.MultiBinary) and 2 * len(flat) == size:
            rows[k, 0::2], rows[k, 1::2] = flat != 1, flat != 0  # 0 and 1 fix a switch, and 2 frees it
        else:
            raise Fault(f"the action mask of field {path or 'action'!r} has {len(flat)} entries, not {size}")

    return write


class ActionReader:
    """Makes actions, with the space's own types and shapes, from columns of numbers."""

    def __init__(self, space: Any) -> None:
        self.widths = [0, 0]  # of the discrete and the continuous columns
        self.read = self.reader(space)

    def reader(self, space: Any) -> Callable[[tuple[Array, Array]], list[Any]]:
        if (inside := children(space)) is not None:
            keys, parts = [key for key, _ in inside], [self.reader(child) for _, child in inside]
            pack = tuple if isinstance(space, spaces.Tuple) else lambda row: dict(zip(keys, row))
            if not parts:
                return lambda columns: [pack(()) for _ in columns[0]]
            return lambda columns: [pack(row) for row in zip(*[part(columns) for part in parts])]
        which = int(isinstance(space, spaces.Box))
        span = slice(self.widths[which], self.widths[which] + size_of(space))
        self.widths[which] = span.stop
        dtype, shape = space.dtype, (-1, *space.shape)
        wraps = which and dtype.kind != "f"  # an unbounded integer must still fit its type

        def read(columns: tuple[Array, Array]) -> list[Any]:
            values = columns[which][:, span].reshape(shape)
            values = (values.clip(space.low, space.high) if wraps else values).astype(dtype)
            # Iterating turns 0-d arrays into scalars, which suits a Discrete only.
            return [np.array(x) for x in values] if which and not space.shape else list(values)

        return read
