"""Non-maximum suppression on the card, with the result of `detector.search.merging.group`."""

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import box_iou, nms

from base.logs import log

# With fewer boxes the trip costs more than it saves. With more, their overlaps would fill the memory.
LEAST_BOXES, MOST_BOXES = 64, 4096


class Suppressor:
    """Any thread may call it. It has a stream of its own, so it does not wait for the batches that are under way."""

    def __init__(self, device: str) -> None:
        self._device, self._module = device, torch.get_device_module(device)
        self._stream = self._module.Stream(priority=-1)

    def __call__(self, xyxy: NDArray[np.float32], score: NDArray[np.float32], iou: float) -> NDArray[np.intp] | None:
        """For each box, the row of the best kept box that it overlaps by more than `iou`. None leaves it to the CPU."""
        if self._stream is None or not LEAST_BOXES <= len(score) <= MOST_BOXES:
            return None
        try:
            with self._module.stream(self._stream):
                rows = torch.tensor(np.column_stack([xyxy, score]), dtype=torch.float32, device=self._device)
                boxes = rows[:, :4]
                kept = nms(boxes, rows[:, 4], iou)
                overlaps = box_iou(boxes, boxes[kept])
                leader = kept[overlaps.masked_fill_(overlaps > iou, 2).argmax(dim=1)]  # Of equals, it takes the first.
                leader[kept] = kept
                return leader.cpu().numpy()
        except RuntimeError as error:  # As from a torchvision that was built without CUDA.
            log.warning("Boxes are suppressed on the CPU from now on: %s", error)
            self._stream = None
            return None
