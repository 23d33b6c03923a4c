"""What a user chooses before watching a camera."""

from dataclasses import dataclass

from detector.detail import NATIVE, Detail
from workflows.model_choice import Models

DEFAULT_COLLECTION = "Live"


@dataclass(frozen=True)
class Setup:
    """Zones and timelines belong to the `camera`'s name."""

    camera: str
    collection: str
    models: Models
    detail: Detail = NATIVE
