# The outside programs that the tests and the linters use.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - gymnasium=1.2.3
  - box2d-py
  - pygame
  - mujoco-python
  - imageio
  - onnx
  - onnxruntime
  - tensorboard
  - safetensors
  - ruff
  - mypy
  - golangci-lint=2.12
