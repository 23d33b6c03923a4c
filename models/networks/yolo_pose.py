"""A YOLO pose checkpoint as a person network whose features are its keypoints."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules.head import Pose

from models.networks.checkpoint import load_checkpoint
from models.networks.person_network import Outputs, PersonNetwork, cells_above
from models.weights import ModelError, Weights


class YoloPose(PersonNetwork):
    traceable = is_dense = True

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tiles: Tensor, floor: Tensor | None) -> Outputs:
        cells = self.model(self.pixels(tiles)).float().transpose(1, 2)
        tile, cell = cells_above(cells[..., 4], floor)
        rows = cells.flatten(0, 1).index_select(0, tile * cells.shape[1] + cell)
        centre, half = rows[:, :2], rows[:, 2:4] / 2
        return tile, torch.cat([centre - half, centre + half], dim=1), rows[:, 4], rows[:, 5:]


def load_pose(weights: Weights) -> YoloPose:
    model = load_checkpoint(weights)
    head = model.model[-1]
    if type(head) is not Pose or head.nc != 1 or tuple(head.kpt_shape) != (17, 3):
        raise ModelError(f"{weights.path.name} is not a YOLO11 pose model with COCO's 17 keypoints.")
    head.export = head.dynamic = True  # One decoded tensor, for any size of input.
    return YoloPose(model.fuse(verbose=False)).eval().requires_grad_(False)
