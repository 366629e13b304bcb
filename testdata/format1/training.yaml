stages:
  prepare:
  trajectories:
  flip:
  parts: {dim: 8, gaussians: 8}
  fisher:
  classify:
