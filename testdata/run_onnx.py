"""Checks each MODEL.onnx in a folder, runs it on MODEL.INPUT for each input, and writes MODEL.json."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

TYPES = {"observation": "<f8", "action_mask": "bool"}

for path in Path(sys.argv[1]).glob("*.onnx"):
    onnx.checker.check_model(path, full_check=True)
    model = onnxruntime.InferenceSession(path)
    inputs = {
        i.name: np.fromfile(path.with_suffix(f".{i.name}"), TYPES[i.name]).reshape(-1, i.shape[1])
        for i in model.get_inputs()
    }
    outputs = [
        {"Signature": f"{info.name} {values.dtype}{list(values.shape[1:])}", "Values": values.ravel().tolist()}
        for info, values in zip(model.get_outputs(), model.run(None, inputs))
    ]
    path.with_suffix(".json").write_text(json.dumps(outputs))
