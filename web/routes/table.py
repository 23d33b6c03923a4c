"""All of tinyspot's routes, under one path."""

import mimetypes

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from base import logs
from base.errors import UserError
from storage.errors import NotFound
from web.context import STATIC, own_path, store
from web.routes import (
    audit,
    comparisons,
    datasets,
    events,
    ground,
    live,
    models,
    pictures,
    recordings,
    review,
    sign_in,
    tasks,
    uploads,
)

_TOPICS = (
    audit,
    comparisons,
    datasets,
    events,
    ground,
    live,
    models,
    pictures,
    recordings,
    review,
    sign_in,
    tasks,
    uploads,
)

# Some Windows registries call .js plain text, which browsers will not run as a module.
mimetypes.add_type("text/javascript", ".js")


class _Modules(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # After an upgrade, old and new modules must not mix.
        return response


def _explain(_: Request, error: Exception) -> Response:
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, NotFound) else 400)


def _unforeseen(request: Request, error: Exception) -> Response:
    logs.log.error("%s %r failed.", request.method, request.url.path, exc_info=error)
    return JSONResponse({"error": f"Something went wrong. {logs.details(store().folder)}"}, 500)


def routes() -> list[BaseRoute]:
    api = Starlette(
        routes=[*(route for topic in _TOPICS for route in topic.ROUTES), Mount("/ui", _Modules(directory=STATIC))],
        # OverflowError: an id too large for the database.
        exception_handlers=dict.fromkeys((UserError, OSError, OverflowError, ClientDisconnect), _explain)
        | {500: _unforeseen},
    )
    return [Mount(own_path(), api)]
