"""Small pieces that several screens use. Streamlit reads most labels as Markdown, so users' text comes here."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from base import logs
from base.errors import UserError
from web.context import store
from workflows.accounts import access


def problem(text: str) -> None:
    st.html(f'<div class="tinyspot-problem" role="alert">{escape(text)}</div>')


def heading(text: str, aside: str = "") -> None:
    st.html(f'<div class="tinyspot-heading"><b>{escape(text)}</b> <span>{escape(aside)}</span></div>')


@contextmanager
def problems_shown() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        problem(str(error))


def show_unforeseen(error: Exception) -> bool:
    """For whatever a page raises. True tells Streamlit that it has been shown."""
    logs.log.error("A page failed.", exc_info=error)
    text = str(error) if isinstance(error, UserError) else f"Something went wrong. {logs.details(store().folder)}"
    st.html(f'<div class="tinyspot-problem unforeseen" role="alert">{escape(text)}</div>')
    return True


def machine() -> str:
    """Where the footage is kept, from the reader's side."""
    return "the server" if access.shared.is_set() else "this machine"


def nothing_yet() -> None:
    st.subheader("Nothing here yet", anchor=False)
    st.write("Add some photos or video first. The people in them appear here as they are found.")
    st.page_link("pages/add.py", label="Add footage", icon=":material/add_photo_alternate:")
