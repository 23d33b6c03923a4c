"""The Review page's Streamlit side. The workbench itself is web/static/workbench.js."""

import uuid
from typing import Any

import streamlit as st

from web.context import store
from workflows import library

ORDERS = {
    "learned": "Learned from verdicts",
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
        help="The learned order also brings up likely people from below the confidence slider.",
    )


def linked_box() -> dict[str, Any] | None:
    """The frame and box that a link from the gallery asks for. It also selects a collection that holds them."""
    frame, box = st.query_params.pop("frame", ""), st.query_params.pop("box", "")
    if frame.isdecimal() and len(frame) < 16 and (holders := library.collections_holding(store(), int(frame))):
        if st.query_params.get("collection") not in holders:
            st.query_params["collection"] = holders[0]
        st.session_state["link"] = {"frame": int(frame), "box": box, "token": uuid.uuid4().hex}
        st.session_state["link"]["tab"] = "frames" if library.is_photo(store(), int(frame)) else "video"
    return st.session_state.get("link")
