"""Streamlit's HTML page, with a script of ours that must run before Streamlit's own."""

import re
from pathlib import Path

import streamlit as st
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from web.context import STATIC, base_path
from web.routes.calls import NO_STORE


class Shell:
    """The page is never cached, so going Back after signing out meets the guard."""

    def __init__(self, app: ASGIApp) -> None:
        page = (Path(st.__file__).parent / "static/index.html").read_text(encoding="utf-8")
        script = (STATIC / "shared/back.js").read_text(encoding="utf-8")
        self._app, self._page = app, page.replace("</head>", f"<script>{script}</script></head>", 1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope.get("method") == "GET" and re.fullmatch(rf"{re.escape(base_path())}/\w*", scope["path"])
        await (HTMLResponse(self._page, headers=NO_STORE) if is_page else self._app)(scope, receive, send)
