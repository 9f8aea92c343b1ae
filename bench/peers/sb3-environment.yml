# For sb3_peer.py: micromamba create -y -p DIR -f sb3-environment.yml
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - stable-baselines3=2.7.1
  - gymnasium=1.2.3
  - pytorch-cpu=2.10.0
  - mkl=2025.3.1
  - numpy=2.5.4
  - tensorboard=2.20.0
  - box2d-py=2.3.8 # LunarLander only
  - pygame=2.6.1 # LunarLander only
  - mujoco-python # HalfCheetah only
  - imageio # HalfCheetah only
