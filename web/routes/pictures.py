"""Pixels. `st.image` would shrink them."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from base.errors import BadRequest
from web.context import store
from web.routes.calls import NO_STORE
from workflows.footage import pictures

MAX_LEVEL = 20


def tile(request: Request) -> Response:
    if request.path_params["level"] > MAX_LEVEL:
        raise BadRequest("There is no such zoom level.")
    content, media_type = pictures.tile(store(), **request.path_params)
    return Response(content, media_type=media_type, headers=NO_STORE)


def crop(request: Request) -> Response:
    asked = request.path_params
    content = pictures.crop(store(), asked["frame_id"], (asked["x1"], asked["y1"], asked["x2"], asked["y2"]))
    return Response(content, media_type="image/jpeg", headers=NO_STORE)


def thumbnail(request: Request) -> Response:
    return Response(pictures.thumbnail(store(), **request.path_params), media_type="image/jpeg", headers=NO_STORE)


ROUTES = [
    Route("/frames/{frame_id:int}/tile/{level:int}/{column:int}/{row:int}", tile),
    Route("/frames/{frame_id:int}/crop/{x1:int}/{y1:int}/{x2:int}/{y2:int}", crop),
    Route("/frames/{frame_id:int}/thumbnail", thumbnail),
]
