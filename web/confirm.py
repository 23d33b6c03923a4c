"""A button that asks first, for what cannot be undone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from web.widgets import heading, problems_shown

ASKED = "question"


@dataclass(frozen=True)
class Question:
    """`action` is what the button that agrees says, as "Delete the study". Only `name` may be users' text."""

    action: str
    name: str
    loss: str
    run: Callable[[], object]


def button(label: str, key: str, question: Question, **options: Any) -> None:
    """The whole page opens the dialog, since a fragment's would go at its next timed refresh."""
    if st.button(label, key, **options):
        st.session_state[ASKED] = key, question
        st.rerun()


def show_asked() -> None:
    if asked := st.session_state.pop(ASKED, None):
        key, question = asked
        st.dialog(f"{question.action}?")(_ask)(key, question)


def _ask(key: str, question: Question) -> None:
    heading(question.name)
    st.write(f"{question.loss} This cannot be undone.")
    with st.container(horizontal=True):
        agreed = st.button(question.action, f"agree {key}", type="primary")
        if st.button("Keep"):
            st.rerun()
    if agreed:
        with problems_shown():
            question.run()
            st.rerun()
