"""Find people with a tuned model: its own network adds the people whom it learned to those of its base network.

A network that is trained on one site's tiny people forgets all others, so both are run.

1. The base network searches the picture as a stock model does.
2. The tuned network tiles all of it at the scale that it was trained at, and for "finest" or a small photo at 1.25
   times that too. Boxes larger than the largest person whom it learned are dropped.
3. Where people are larger than that, the base network's scores for them are raised, and the tuned network's boxes
   within them are discounted.
4. Someone whom both see gets one box, with the higher score.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection
from detector.detail import FLOOR, NATIVE, VIDEO_FLOOR, Detail, is_small, whole_scale
from detector.people import People
from detector.search.fusion import fuse
from detector.search.merging import PIECE_DISCOUNT, merge, place
from detector.search.sheets import View, run_tiles
from detector.search.tiling import plan_tiles
from models.engines.engine import Engine
from models.tuning import Tuning

SECOND_SCALE = 1.25  # Within the zoom of training.
CLEARLY = 0.5
FAR_LARGER = 1.5
WITHIN = 0.8  # Of a box's area.


@dataclass(frozen=True)
class TunedNetwork:
    engine: Engine
    tuning: Tuning

    def add_to(self, ordinary: People, rgb: NDArray[np.uint8], detail: Detail, in_video: bool) -> People:
        """`ordinary` is what the base network found. A feature is added: 1 for the tuned network's boxes."""
        size_wh = rgb.shape[1], rgb.shape[0]
        if detail in ("auto", "finest"):
            scales = [self.tuning.scale(size_wh)]
            small = not in_video and is_small(size_wh)
            if (small or detail == "finest") and not self.tuning.frame_side:
                scales.append(scales[0] * SECOND_SCALE)
        else:
            whole = whole_scale(size_wh, detail)
            scales = [max(1, whole) if detail == NATIVE else whole]
        learned = run_passes(self.engine, rgb, scales)
        learned = learned[learned.size * scales[0] <= self.tuning.largest_px * self.tuning.scale(size_wh)]
        people = fuse(self._near_ones_lifted(ordinary), self._pieces_discounted(learned, ordinary))
        return people[people.score >= (VIDEO_FLOOR if in_video else FLOOR)]

    def _near_ones_lifted(self, ordinary: People) -> People:
        """Among ordinary people the tuned network raises false alarms, and the people must rank above those.

        Their scores are raised. Lowering its own would hide everyone who is far away.
        """
        sizes = ordinary.size / self.tuning.largest_px
        clear = sizes[ordinary.score >= CLEARLY]
        if not len(clear) or (np.median(clear) <= 1 and clear.max() <= FAR_LARGER):
            return ordinary
        return replace(ordinary, score=np.where(sizes > 1, np.sqrt(ordinary.score), ordinary.score))

    def _pieces_discounted(self, learned: People, ordinary: People) -> People:
        """It takes the hands, faces and shoes of someone larger than it knows for people."""
        near = ordinary.xyxy[(ordinary.score >= CLEARLY) & (ordinary.size > self.tuning.largest_px)]
        is_piece = (intersection(learned.xyxy, near) > WITHIN * area(learned.xyxy)[:, None]).any(axis=1)
        return replace(learned, score=np.where(is_piece, learned.score * PIECE_DISCOUNT, learned.score))


def run_passes(engine: Engine, rgb: NDArray[np.uint8], scales: list[float]) -> People:
    """The people whom one network sees in passes over the whole picture at these scales."""
    size_wh = rgb.shape[1], rgb.shape[0]
    passes = {}
    for scale in scales:
        tiles = plan_tiles(size_wh, scale, engine.tile_side)
        found = run_tiles(engine, [View(rgb, tile, alone=True) for tile in tiles], FLOOR)
        passes[scale] = People.join([place(boxes, tiles[index], size_wh) for index, boxes in found])
    return merge(passes)
