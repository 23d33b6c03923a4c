# The published recipe, for a GPU.
attention: cbam
p2: true
box_loss: eiou
kmeans: true
super_resolution: true
stock_search: auto

crop: 640
mosaic: 0.8
copy_paste: 0.3
mixup: 0.1
cutmix: 0.1
turn_degrees: 10
pixelation: 0.05
occlusion: 0.1
new_background: 0.05

optimizer: adamw
base_rate: 0.001
warmup: 0.02
epochs: 200
checks: 100
patience: 25
