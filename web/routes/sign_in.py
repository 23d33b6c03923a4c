"""The sign-in page, which is all that a shared server shows to strangers, and signing out."""

import re
from urllib.parse import parse_qsl, quote, urlencode

import anyio
from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from base.errors import BadRequest
from web import who
from web.context import STATIC, base_path, own_path, store
from web.routes.calls import NO_STORE, limited_body
from workflows import accounts
from workflows.accounts import access
from workflows.accounts.throttle import PAUSE_S, Throttle, Throttled

MAX_FORM_BYTES = 20_000

_PAGE = Template((STATIC / "sign_in/sign_in.html").read_text(encoding="utf-8"), autoescape=True)
_PICTURES = {name: quote((STATIC / f"layout/{name}.svg").read_bytes()) for name in ("icon", "logo")}
_throttle = Throttle()
# Checking a password takes 64 MB and a core, which reviewers need too.
_one_at_a_time = anyio.CapacityLimiter(1)


def path() -> str:
    return f"{own_path()}/sign-in"


def required(connection: HTTPConnection) -> Response:
    """The answer to a request from nobody."""
    if connection.scope["method"] != "GET" or "text/html" not in connection.headers.get("accept", ""):
        return JSONResponse({"error": "Sign in first."}, 401, NO_STORE)
    wanted = connection.url.replace(scheme="", netloc="")
    return RedirectResponse(f"{path()}?{urlencode({'next': wanted})}", 303, NO_STORE)


def _onward(request: Request) -> Response:
    """Only to a path of this app, whatever the link said."""
    wanted = request.query_params.get("next", "")
    is_own = re.fullmatch(rf"{re.escape(base_path())}/[\w-]+(\?.*)?", wanted)
    return RedirectResponse(wanted if is_own else f"{base_path()}/", 303, NO_STORE)


def _page(status: int = 200, **shown: str) -> Response:
    if not accounts.listed(store()):
        shown["problem"] = access.NO_ACCOUNTS
    return HTMLResponse(_PAGE.render(**_PICTURES, **shown), status, NO_STORE)


def show(request: Request) -> Response:
    return _page() if access.shared.is_set() and not who.account_of(request.cookies) else _onward(request)


def _attempt(request: Request, name: str, password: str) -> Response:
    try:
        token = accounts.sign_in(store(), _throttle, name, password, request.client.host if request.client else "")
    except Throttled as error:
        answer = _page(429, name=name, problem=str(error))
        answer.headers["Retry-After"] = str(PAUSE_S)
        return answer
    except BadRequest as error:
        return _page(401, name=name, problem=str(error))
    answer, seconds = _onward(request), int(accounts.LIFETIME.total_seconds())
    # Behind a proxy, the browser's own word is the surest sign of HTTPS.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    answer.set_cookie(who.cookie_name(), token, seconds, path=base_path() or "/", secure=secure, httponly=True)
    return answer


async def sign_in(request: Request) -> Response:
    body = b"".join([chunk async for chunk in limited_body(request, MAX_FORM_BYTES, "The request is too large.")])
    form = dict(parse_qsl(body.decode(errors="replace")))
    async with _one_at_a_time:
        return await run_in_threadpool(_attempt, request, form.get("name", ""), form.get("password", ""))


def sign_out(request: Request) -> Response:
    accounts.sign_out(store(), request.cookies.get(who.cookie_name(), ""))
    answer = JSONResponse(None)
    answer.delete_cookie(who.cookie_name(), base_path() or "/")
    return answer


ROUTES = [
    Route("/sign-in", show),
    Route("/sign-in", sign_in, methods=["POST"]),
    Route("/sign-out", sign_out, methods=["POST"]),
]
