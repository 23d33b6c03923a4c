# Minutes on a CPU. It trains the optimized network, with the changes that short training rewards.
minutes: 10
batch: 16
coarse_levels: auto
lean: auto
stock_search: auto
fold_batch_norm: true
base_rate: 0.0004
added_rate: 10
class_weight: 2
background: 0.3
mosaic: 0.25
