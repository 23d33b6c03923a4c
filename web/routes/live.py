"""What the Live page asks for."""

from typing import Annotated

from pydantic import BaseModel, Field

from web.context import store
from web.routes.calls import call
from workflows.live import board, people
from workflows.review.views import Data

WAIT_S = 0.5

BoardId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Looking(BaseModel):
    board: BoardId | None
    after: float


class Newest(BaseModel):
    camera: int
    min_score: float
    min_size: float


class Dismissal(BaseModel):
    board: BoardId


def live_view(asked: Looking) -> Data:
    """Waits for the next picture, so that a page in a hidden tab, whose timers are slowed, still alerts in time."""
    view = board.next_view(store(), asked.board or "none", asked.after, WAIT_S)
    return {"view": view, "cameras": board.statuses(store())}


def live_people(asked: Newest) -> list[Data]:
    return people.newest(store(), asked.camera, asked.min_score, asked.min_size)


def live_dismiss(asked: Dismissal) -> None:
    board.dismiss(store(), asked.board)


ROUTES = [call(live_view), call(live_people), call(live_dismiss)]
