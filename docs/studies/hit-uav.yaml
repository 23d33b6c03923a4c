# Put this beside a copy of HIT-UAV, or change the two paths.
title: Pretraining and accumulation on HIT-UAV
dataset: hit-uav/train
val: hit-uav/val
recipe: quick
fixed:
  crop: 96 # Small and not enlarged, for more steps in the time.
  enlargement: 1
  base_rate: 0.001 # The published rate. That of `quick` is for pretrained weights with their batch norm folded.
  norm_momentum: 0.2 # So that batch norm keeps up with a network that changes fast.
factors:
  pretrained: [off, on]
  accumulation: [1, 4]
seeds: 3
epochs: 10
epoch_samples: 320
windows: 40
