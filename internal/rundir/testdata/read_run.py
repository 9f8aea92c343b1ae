"""Checks a finished run folder with the real readers. Usage: read_run.py DIR STEPS"""

import csv
import importlib
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file


def check_curves(run: Path, budget: int) -> None:
    with open(run / "metrics.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    steps = [int(row.pop("time/total_timesteps")) for row in rows]
    assert steps == sorted(set(steps)) and steps[-1] >= budget, steps
    assert np.diff([0, *steps]).max() < budget / 10, steps

    # TensorBoard has no type stubs.
    reader = importlib.import_module("tensorboard.backend.event_processing.event_accumulator")
    events = reader.EventAccumulator(str(run), size_guidance={"scalars": 0}, purge_orphaned_data=False).Reload()
    assert set(events.Tags()["scalars"]) == set(rows[0]), events.Tags()
    for tag in rows[0]:
        want = [(step, float(row[tag])) for step, row in zip(steps, rows, strict=True) if row[tag]]
        got = [(event.step, event.value) for event in events.Scalars(tag)]
        np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=tag)


def check_tensors(run: Path) -> None:
    policy = load_file(run / "policy.safetensors")
    assert sum(tensor.size for tensor in policy.values()) > 32 * 32
    assert all(np.isfinite(tensor).all() for tensor in policy.values())
    checkpoint = load_file(run / "checkpoint.safetensors")
    for name, tensor in policy.items():
        np.testing.assert_array_equal(checkpoint[name], tensor, err_msg=name)
    assert load_file(run / "checkpoint.previous.safetensors").keys() == checkpoint.keys()


if __name__ == "__main__":
    check_curves(Path(sys.argv[1]), int(sys.argv[2]))
    check_tensors(Path(sys.argv[1]))
