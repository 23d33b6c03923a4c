"""What a user chooses before watching a camera."""

from dataclasses import dataclass, field

from detector.detail import NATIVE, Detail
from workflows.live.cap import LIKELY_SCORE
from workflows.model_choice import Models

DEFAULT_COLLECTION = "Live"


@dataclass(frozen=True)
class Setup:
    """Zones and timelines belong to the `camera`'s name. Alerts from `confidence` up go to Apprise's `addresses`."""

    camera: str
    collection: str
    models: Models
    detail: Detail = NATIVE
    confidence: float = LIKELY_SCORE
    addresses: tuple[str, ...] = field(default=(), repr=False)
    attach_picture: bool = False
    is_model_named: bool = False  # Then it is run as it is, whatever the collection learns.
