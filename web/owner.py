"""A server with no sign-in admits the user who started it, and root, who can read the data folder anyway."""

import secrets
import sys
from functools import cache

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import Scope

from base import logs
from web import peers
from web.context import base_path

OTHER_USER = (
    "This tinyspot was started by another user of this machine, and answers only them."
    " To share it, they can add an account with `tinyspot user add`, and start it with --allow-host."
)
USE_THE_LINK = "This system cannot tell who is asking. Open the link that tinyspot has printed where it was started."

_TOKEN = secrets.token_urlsafe(32)
logs.hide(_TOKEN)


async def answer_instead(scope: Scope) -> Response | None:
    """None for the owner. Forwarding headers replace `scope["client"]`, so refuse those requests first."""
    ends = scope["client"], scope["server"]
    if (is_own := peers.kernel_says_own(*ends)) is not None:
        return None if is_own else PlainTextResponse(OTHER_USER, 403)
    connection, cookie = HTTPConnection(scope), f"tinyspot-owner-{scope['server'][1]}"
    if _is_token(connection.query_params.get("token", "")):
        onward = RedirectResponse(f"{base_path()}/", 303)
        onward.set_cookie(cookie, _TOKEN, path=base_path() or "/", httponly=True)
        return onward
    if _is_token(connection.cookies.get(cookie, "")) or await run_in_threadpool(peers.held_by_own_process, *ends):
        return None
    _print_link(*scope["server"])
    return PlainTextResponse(USE_THE_LINK, 403)


def _is_token(text: str) -> bool:
    return secrets.compare_digest(text.encode(errors="replace"), _TOKEN.encode())


@cache
def _print_link(host: str, port: int) -> None:
    link = f"http://{f'[{host}]' if ':' in host else host}:{port}{base_path()}/?token={_TOKEN}"
    print(f"If your browser is refused, open this link, and keep it to yourself: {link}", file=sys.stderr, flush=True)
