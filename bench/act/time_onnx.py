"""Prints the nanoseconds of one call of each ONNX model in the arguments, on one observation and one thread."""

import sys
import timeit

import numpy as np
import onnxruntime

CALLS = 10_000

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
for path in sys.argv[1:]:
    model = onnxruntime.InferenceSession(path, options)
    obs = np.full((1, model.get_inputs()[0].shape[1]), 0.1)
    inputs, binding = {"observation": obs}, model.io_binding()
    binding.bind_cpu_input("observation", obs)
    binding.bind_output("action")
    # It gets the faster of its two ways to be called.
    ways = [lambda: model.run(["action"], inputs), lambda: model.run_with_iobinding(binding)]
    print(min(min(timeit.repeat(way, number=CALLS, repeat=2)) for way in ways) / CALLS * 1e9)
