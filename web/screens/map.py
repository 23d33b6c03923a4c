"""The Map page's sidebar. The map itself is web/static/map/."""

from functools import partial
from typing import Any

import streamlit as st

from detector.ground.terrain import HEIGHTS_M
from storage.queries.filters import Filter
from web import confirm, who
from web.context import store
from web.screens.filters import confidence_slider, say_hidden
from web.widgets import problems_shown
from workflows import library
from workflows.ground import base_map, placing


def controls(collection_id: int) -> dict[str, Any]:
    """The map's props. It reloads when the offset or the terrain changes."""
    name = library.collections(store()).get(collection_id, "")
    with st.sidebar:
        asked = {"collection": collection_id, "min_score": _confidence(collection_id)}
        props = {
            "asked": asked,
            "name": name,
            "offset_m": _ground_offset(collection_id),
            "terrain": _terrain(collection_id),
            "base_map": _base_map(collection_id),
        }
        export = {"in": name, "format": "GeoJSON"}
        st.page_link("pages/export.py", label="Export positions", icon=":material/download:", query_params=export)
        report = export | {"format": "Report"}
        st.page_link("pages/export.py", label="Export a report", icon=":material/download:", query_params=report)
        gaps = export | {"format": "Gaps KML"}
        st.page_link("pages/export.py", label="Export the gaps", icon=":material/download:", query_params=gaps)
    return props


def _confidence(collection_id: int) -> float | None:
    if not st.toggle("Show unconfirmed too", True, key="unconfirmed", bind="query-params"):
        return None
    min_score = confidence_slider("Their confidence", collection_id)
    say_hidden(Filter(collection_id, verdict="waiting", min_score=min_score, leads=True))
    return min_score


def _ground_offset(collection_id: int) -> float:
    saved = placing.offset(store(), collection_id)
    # A change is told from what this tab last showed, so that a second tab cannot put the old value back.
    key, shown = f"ground-offset-{collection_id}", f"ground-offset-shown-{collection_id}"
    if who.is_admin() and (typed := st.session_state.get(key)) not in (None, st.session_state.get(shown)):
        placing.set_offset(store(), collection_id, saved := typed, who.name())
    st.session_state[key] = st.session_state[shown] = saved
    st.number_input(
        "Ground above take-off, m",
        -placing.MAX_OFFSET_M,
        placing.MAX_OFFSET_M,
        step=1.0,
        format="%.1f",
        key=key,
        disabled=not who.is_admin(),
        help="A drone counts its height from where it took off. After a take-off from a 30 m cliff to search the "
        "beach, enter -30. It is saved with the collection, and exports use it. "
        "Where photos overlap, the ground is measured instead.",
    )
    if origin := placing.offset_origin(store(), collection_id):
        st.text(origin)
    who.admins_only("change the ground offset")
    return saved


def _terrain(collection_id: int) -> str:
    """Text that differs whenever the terrain does."""
    with st.expander("Terrain model"):
        is_admin = who.admins_only("change the terrain model")
        if not (saved := placing.saved_terrain(store(), collection_id)):
            about = "A GeoTIFF of heights above the sea, in any projection. The part around the footage is kept."
            if is_admin and (
                file := st.file_uploader("Terrain", ["tif", "tiff"], key=f"terrain-{collection_id}", help=about)
            ):
                with problems_shown():
                    placing.set_terrain(store(), collection_id, file.name, file)
                    st.rerun()
            return ""
        st.text(saved.name)
        key = f"take-off-{collection_id}"
        st.session_state[key] = saved.take_off_m
        st.number_input(
            "Take-off above the sea, m",
            float(HEIGHTS_M[0]),
            float(HEIGHTS_M[1]),
            value=None,
            step=1.0,
            format="%.1f",
            key=key,
            on_change=lambda: placing.set_take_off(store(), collection_id, st.session_state[key]),
            disabled=not is_admin,
            help="For unchecked photos. Without it their recorded altitude is used, with a wider radius.",
        )
        if is_admin:
            loss = "Positions are worked out again without it. Adding it back needs the file."
            remove = partial(placing.set_terrain, store(), collection_id, "", None)
            question = confirm.Question("Delete the terrain model", saved.name, loss, remove)
            confirm.button("Remove the terrain model", f"remove terrain {collection_id}", question)
        return str(saved)


def _base_map(collection_id: int) -> str | None:
    """Not in the URL and not saved, so that neither a link nor an earlier visit can turn it on."""
    if not who.admins_only("load a base map"):
        return None
    chosen = st.toggle("Load a base map", key=f"base-map-{collection_id}")
    st.caption(f"Turning it on tells `{base_map.host()}` which area you are looking at.")
    return base_map.credit() if chosen else None
