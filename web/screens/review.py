"""The Review page's Streamlit side. The workbench itself is web/static/review/."""

import uuid
from typing import Any

import streamlit as st

from web.context import store
from workflows import confidence, library

# A threshold may be set high, for few false alarms. What it hides above this score is still likely a person.
ALWAYS_LIKELY = 0.5
ORDERS = {
    "learned": "Likeliest first",
    "confidence": "Surest first",
    "doubt": "Most doubtful first",
    "size": "Largest first",
    "time": "Oldest first",
}


def order() -> str:
    return st.sidebar.selectbox(
        "Order of crops",
        ORDERS,
        format_func=ORDERS.__getitem__,
        key="order",
        bind="query-params",
        help="“Likeliest first” learns from your verdicts, and also shows likely people from below the slider.",
    )


def scores(collection_id: int) -> dict[str, float]:
    """Where the slider starts, and the score from which completing a frame asks about a box, wherever it stands."""
    start = confidence.of_collection(store(), collection_id)
    return {"start": start, "likely": min(start, ALWAYS_LIKELY)}


def linked_box() -> dict[str, Any] | None:
    """The frame and box that a link from the gallery asks for. It also selects a collection that holds them."""
    frame, box = st.query_params.pop("frame", ""), st.query_params.pop("box", "")
    if frame.isdecimal() and len(frame) < 16 and (holders := library.collections_holding(store(), int(frame))):
        if st.query_params.get("collection") not in holders:
            st.query_params["collection"] = holders[0]
        st.session_state["link"] = {"frame": int(frame), "box": box, "token": uuid.uuid4().hex}
        st.session_state["link"]["tab"] = "frames" if library.is_photo(store(), int(frame)) else "video"
    elif frame:
        st.toast("That link leads to a picture that is no longer stored.", duration="long")
    return st.session_state.get("link")
