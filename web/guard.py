"""The one gate before every page, route and socket, Streamlit's own among them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from web import owner, reach, who
from web.routes import sign_in

RESPONSE_HEADERS = {
    # Even a name that slipped through as markup could make the browser fetch nothing from outside.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'; form-action 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
CHECK_EVERY_S = 1.0
_CLOSE = WebSocketClose(1008)


class Guard:
    """What it lets through has `scope["user"]`: the account, or None where no sign-in is needed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        handle = self._app if scope["type"] == "lifespan" else self._admit
        await handle(scope, receive, send_with_headers)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_http, scope["user"] = scope["type"] == "http", None
        if reason := reach.objection(scope):
            return await (PlainTextResponse(reason, 403) if is_http else _CLOSE)(scope, receive, send)
        if not reach.is_shared():
            answer = await owner.answer_instead(scope)
            return await (self._app if answer is None else answer if is_http else _CLOSE)(scope, receive, send)
        if is_http and scope["path"] == sign_in.path():
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)

        def signed_in() -> Awaitable[object]:
            return run_in_threadpool(who.account_of, connection.cookies)

        if not (account := await signed_in()):
            return await (sign_in.required(connection) if is_http else _CLOSE)(scope, receive, send)
        scope["user"] = account
        # config.toml makes this part of a Streamlit session's identity, so no other account can resume the session.
        MutableHeaders(scope=scope)["X-Tinyspot-Account"] = ascii(account)
        if not await _run_while(signed_in, self._app(scope, receive, send)) and not is_http:
            await _CLOSE(scope, receive, send)
        return None


async def _run_while(allowed: Callable[[], Awaitable[object]], work: Awaitable[None]) -> bool:
    """False if it was cut short. A socket, a playing video or a long download must not outlive its sign-in."""
    task = asyncio.ensure_future(work)
    try:
        while not (await asyncio.wait([task], timeout=CHECK_EVERY_S))[0]:
            if not await allowed():
                return task.done()
        return True
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
