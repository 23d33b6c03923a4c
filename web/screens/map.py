"""The Map page's sidebar. The map itself is web/static/map.js."""

from typing import Any

import streamlit as st

from web.context import store
from web.screens.filters import confidence_slider
from web.who import admins_only
from workflows import library
from workflows.ground import base_map, placing


def controls(collection_id: int) -> dict[str, Any]:
    """The map's props. It reloads when the offset changes."""
    name = library.collections(store()).get(collection_id, "")
    with st.sidebar:
        asked = {"collection": collection_id, "min_score": _confidence(collection_id)}
        props = {"asked": asked, "name": name, "offset_m": _ground_offset(collection_id), "base_map": _base_map()}
        export = {"in": name, "format": "GeoJSON"}
        st.page_link("pages/export.py", label="Export positions", icon=":material/download:", query_params=export)
    return props


def _confidence(collection_id: int) -> float | None:
    if not st.toggle("Show unconfirmed too", True, key="unconfirmed", bind="query-params"):
        return None
    return confidence_slider("Their confidence", collection_id)


def _ground_offset(collection_id: int) -> float:
    key = f"ground-offset-{collection_id}"
    st.session_state[key] = placing.offset(store(), collection_id)
    return st.number_input(
        "Ground above take-off, m",
        -placing.MAX_OFFSET_M,
        placing.MAX_OFFSET_M,
        step=1.0,
        format="%.1f",
        key=key,
        on_change=lambda: placing.set_offset(store(), collection_id, st.session_state[key]),
        help="A drone counts its height from where it took off. After a take-off from a 30 m cliff to search the "
        "beach, enter -30. It is saved with the collection, and exports use it.",
    )


def _base_map() -> str | None:
    """Not in the URL and not saved, so that neither a link nor an earlier visit can turn it on."""
    if not admins_only("load a base map"):
        return None
    chosen = st.toggle("Load a base map")
    st.caption(f"Turning it on tells `{base_map.host()}` which area you are looking at.")
    return base_map.credit() if chosen else None
