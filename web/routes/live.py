"""What the Live page asks for."""

from typing import Annotated

from pydantic import BaseModel, Field

from web.context import store
from web.routes.calls import call
from workflows.live import status_files
from workflows.review import views
from workflows.review.views import JsonObject

WAIT_S = 0.5

FolderName = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class ViewQuery(BaseModel):
    board: FolderName | None
    after: float


class PeopleQuery(BaseModel):
    camera: int
    min_score: float
    min_size: float


class Dismissal(BaseModel):
    board: FolderName


def live_view(asked: ViewQuery) -> JsonObject:
    """Waits for the next picture, so that a page in a hidden tab, whose timers are slowed, still alerts in time."""
    view = status_files.next_view(store(), asked.board or "none", asked.after, WAIT_S)
    return {"view": view, "cameras": status_files.statuses(store())}


def live_people(asked: PeopleQuery) -> list[JsonObject]:
    return views.newest_cards(store(), asked.camera, asked.min_score, asked.min_size)


def live_dismiss(asked: Dismissal) -> None:
    status_files.dismiss(store(), asked.board)


ROUTES = [call(live_view), call(live_people), call(live_dismiss)]
