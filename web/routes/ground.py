"""The map's data and its tiles."""

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from web.context import store
from web.routes.calls import NO_STORE, call, for_admins
from workflows.accounts import Account
from workflows.ground import base_map, person, view
from workflows.review import views
from workflows.review.actions import RowId


class MapAsked(BaseModel):
    collection: int
    min_score: float | None


class BoxAsked(BaseModel):
    collection: RowId | None
    box: RowId


class Note(BaseModel):
    box: RowId
    reviewer: str
    note: str | None = None
    priority: person.Priority | None = None


class CardsAsked(BaseModel):
    boxes: list[int] = Field(max_length=views.PEOPLE_PER_PAGE)


def ground_map(asked: MapAsked) -> object:
    return view.of(store(), asked.collection, asked.min_score)


def map_cards(asked: CardsAsked) -> object:
    return views.cards(store(), asked.boxes)


def map_person(asked: BoxAsked) -> object:
    return person.details(store(), asked.collection, asked.box)


def other_views(asked: BoxAsked) -> object:
    return person.other_views(store(), asked.collection, asked.box)


def set_note(asked: Note, account: Account | None) -> None:
    person.set_note(store(), asked.box, account.name if account else asked.reviewer, asked.note, asked.priority)


def map_tile(request: Request) -> Response:
    return Response(
        base_map.tile(store(), **request.path_params), media_type="application/octet-stream", headers=NO_STORE
    )


ROUTES = [
    call(ground_map),
    call(map_cards),
    call(map_person),
    call(other_views),
    call(set_note),
    # POST, so that following a link can never make the server reach outside.
    for_admins(Route("/map/tiles/{zoom:int}/{column:int}/{row:int}", map_tile, methods=["POST"])),
]
