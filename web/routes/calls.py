"""Turn a function of one pydantic model into a JSON route."""

from collections.abc import AsyncIterator, Callable
from typing import TypeVar, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from base.errors import BadRequest

MAX_JSON_BYTES = 16 * 2**20
# Footage must not outlive its deletion in a browser's cache.
NO_STORE = {"Cache-Control": "no-store"}

Model = TypeVar("Model", bound=BaseModel)


async def limited_body(request: Request, limit: int, too_large: str) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise BadRequest(too_large)
    received = 0
    async for chunk in request.stream():
        if (received := received + len(chunk)) > limit:
            raise BadRequest(too_large)
        yield chunk


def parsed(model: type[Model], text: str | bytes) -> Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadRequest(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def call(function: Callable[..., object]) -> Route:
    """`POST /<the function's name>`, run in a thread. A parameter called `account` gets who is signed in, if anyone."""
    hints = get_type_hints(function)

    async def endpoint(request: Request) -> Response:
        body = b"".join([chunk async for chunk in limited_body(request, MAX_JSON_BYTES, "The request is too large.")])
        asked, more = parsed(hints["asked"], body), {"account": request.user} if "account" in hints else {}
        answer = await run_in_threadpool(lambda: to_json(function(asked, **more)))
        return Response(answer, media_type="application/json", headers=NO_STORE)

    return Route(f"/{function.__name__}", endpoint, methods=["POST"])


def for_admins(route: Route) -> Route:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        allowed = scope["user"] is None or scope["user"].is_admin
        await (handle if allowed else JSONResponse({"error": "Only an admin can do that."}, 403))(scope, receive, send)

    handle, route.app = route.app, checked
    return route
