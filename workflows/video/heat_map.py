"""Where people walked. Each counts once in a place, so someone who stands there all day does not outshine a path."""

import base64

import numpy as np

from models.opencv import cv2
from workflows.video import events
from workflows.video.events import Found
from workflows.video.spells import GRID

ENLARGED = 3
OPACITY = 0.75


def picture(found: Found) -> str | None:
    """A transparent PNG to stretch over the view, as a data URL: the paths of the listed people, in the asked times."""
    present = found.present
    listed = np.isin(present.spells["track"], found.visits["track"]) & events.overlap(present.spells, found.windows)
    people = np.bincount(present.cells[listed[present.cell_spell]], minlength=GRID**2).reshape(GRID, GRID)
    if not people.any():
        return None
    large = cv2.resize(people.astype(np.float32), None, fx=ENLARGED, fy=ENLARGED)
    heat = cv2.GaussianBlur(large, (0, 0), 0.9 * ENLARGED)
    heat = np.sqrt(heat / heat.max())
    bgr = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_PLASMA)
    alpha = (255 * OPACITY * (3 * heat).clip(max=1)).astype(np.uint8)
    return f"data:image/png;base64,{base64.b64encode(cv2.imencode('.png', np.dstack([bgr, alpha]))[1].data).decode()}"
