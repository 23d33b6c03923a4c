# One round of learning from verdicts: under a minute on a CPU, on half-checked frames.
steps: 300
batch: 8
crop: 128
coarse_levels: false
freeze: [0, 1, 2, 7, 8, 9, 10]
fold_batch_norm: true
blend_scores: true
base_rate: 0.0008
class_weight: 2
added_rate: 5
background: 0.35
mosaic: 0
# The people who were confirmed first are the easy ones.
shrink: 0.8
zoom: 0.6
