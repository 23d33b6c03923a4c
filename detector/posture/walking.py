"""People face the way they walk, which a track shows more surely than one picture does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Reading = tuple[str | None, str | None]

# In a person's heights a second. A walk is about 0.75, and a camera foreshortens the part towards it.
ACROSS, ALONG = 0.6, 0.15
UPRIGHT = 1.5  # Height over width. From straight above, a walker shows neither front nor back.


def allowing_for_walk(
    readings: Sequence[Reading], xyxy: NDArray[np.floating], velocity: NDArray[np.floating]
) -> list[Reading]:
    """`velocity` is in pixels a second, with the camera's own motion taken out. Who was not read stays so."""
    width, height = (xyxy[:, 2:] - xyxy[:, :2]).T
    across, down = np.abs(velocity[:, 0]) / height, velocity[:, 1] / height
    # A camera is above the ground, so whoever moves down the picture comes towards it.
    along = (np.abs(down) > ALONG) & (np.abs(down) > across / 2)
    walks = np.select([along & (down > 0), along, across > ACROSS], ["front", "back", "side"], "")
    return [
        (posture, walk if walk and is_upright and posture in ("standing", "unknown") else facing)
        for (posture, facing), walk, is_upright in zip(readings, walks.tolist(), height > UPRIGHT * width, strict=True)
    ]
