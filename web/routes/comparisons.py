"""What the Compare page's picture view asks for."""

from typing import Any

from pydantic import BaseModel, NonNegativeInt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from base.errors import BadRequest
from web.context import store
from web.routes.calls import NO_STORE, call
from web.routes.pictures import MAX_LEVEL
from workflows.compare import scored_pictures
from workflows.footage import pictures
from workflows.review.actions import RowId


class ComparisonTask(BaseModel):
    task: RowId


class ComparedPicture(ComparisonTask):
    place: NonNegativeInt


def compared_pictures(asked: ComparisonTask) -> Any:
    return scored_pictures.index(store(), asked.task)


def compared_boxes(asked: ComparedPicture) -> Any:
    return scored_pictures.boxes(store(), asked.task, asked.place)


def tile(request: Request) -> Response:
    task_id, place, level, column, row = (request.path_params[key] for key in ("id", "place", "level", "column", "row"))
    if level > MAX_LEVEL:
        raise BadRequest("There is no such zoom level.")
    content, media_type = pictures.tile_of(scored_pictures.pixels_of(store(), task_id, place), level, column, row)
    return Response(content, media_type=media_type, headers=NO_STORE)


def thumbnail(request: Request) -> Response:
    rgb = scored_pictures.pixels_of(store(), request.path_params["id"], request.path_params["place"])
    return Response(pictures.thumbnail_of(rgb), media_type="image/jpeg", headers=NO_STORE)


ROUTES = [
    call(compared_pictures),
    call(compared_boxes),
    Route("/comparisons/{id:int}/{place:int}/tile/{level:int}/{column:int}/{row:int}", tile),
    Route("/comparisons/{id:int}/{place:int}/thumbnail", thumbnail),
]
