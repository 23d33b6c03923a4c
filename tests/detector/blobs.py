"""An engine that sees the blobs of one colour channel."""

import numpy as np
from scipy import ndimage

from models.engines.engine import TileBoxes

SCORE = 0.9


class Sees:
    name, tile_side, gives_hints = "stand-in", 640, False

    def __init__(self, channel):
        self.channel = channel

    def run(self, tiles, floor):
        for tile in tiles:
            blobs = ndimage.find_objects(ndimage.label(tile[..., self.channel] > 128)[0])
            xyxy = np.array([(x.start, y.start, x.stop, y.stop) for y, x in blobs], np.float32).reshape(-1, 4)
            yield TileBoxes(xyxy, np.full(len(xyxy), SCORE, np.float32), np.zeros((len(xyxy), 3), np.float32))
