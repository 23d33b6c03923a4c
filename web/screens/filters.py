"""The sidebar's filters. Each lives in the URL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from detector.detail import FLOOR
from detector.people import COLOURS, FACINGS, POSTURES
from storage.queries.filters import FRAME_STATES, Filter
from web.components import status_bar
from web.context import store
from web.who import is_admin
from web.widgets import nothing_yet, problem
from workflows import confidence, library
from workflows.library import PURPOSES

SIZES = ("2", "4", "6", "8", "10", "12", "16", "20", "24", "32", "48", "64", "96", "128", "192", "256", "512")
NO_LIMIT = "any"
IN_HAND = "collection in hand"
SLIDER_FOR = "what the confidence is for"
VERDICTS = {
    "confirmed": "confirmed",
    "rejected": "rejected",
    "unsure": "unsure",
    "waiting": "unjudged",
    "disputed": "disputed",
    "loose": "box to fix",
}


def _pick(label: str, key: str, options: Mapping[Any, str] | Sequence[str]) -> Any:
    labels = options if isinstance(options, Mapping) else {option: option for option in options}
    return st.selectbox(label, labels, None, labels.__getitem__, key, placeholder="Any", bind="query-params")


def _say_gone(name: str) -> None:
    problem(f"There is no collection named “{name}”. It may have been renamed or deleted.")


def collections_or_stop(when_empty: Callable[[], None] = nothing_yet) -> dict[int, str]:
    if not (collections := library.collections(store())):
        status_bar(None)
        if asked := st.query_params.get("collection") or st.query_params.get("in"):
            _say_gone(asked)
        when_empty()
        st.stop()
    return collections


def in_hand(collections: Mapping[int, str]) -> str | None:
    """The collection that the last page showed, or the newest if one has been added since."""
    held, newest = st.session_state.get(IN_HAND, (None, None))
    return collections.get(held if not held or newest == max(collections) else max(collections))


def put_in_address(key: str, name: str | None) -> None:
    if name is None:
        st.query_params.pop(key, None)
    elif st.query_params.get(key) != name:
        st.query_params[key] = name


def _collection(key: str, collections: Mapping[int, str], default: str | None) -> int | None:
    """Not bound by Streamlit, which drops a link's value on the next page, and leaves a default out of the address."""
    picked, shown = f"picked {key}", f"shown {key}"
    # Not by on_change, which a timed refresh can use up just before the page is run.
    if picked in st.session_state and st.session_state[picked] != st.session_state[shown]:
        st.session_state.pop(IN_HAND, None)
        put_in_address(key, st.session_state[picked])

    ids = {name: collection_id for collection_id, name in collections.items()}
    asked = st.query_params.get(key)
    if asked and asked not in ids:
        status_bar(None)
        _say_gone(asked)
        st.session_state.update({shown: None, picked: None})
        st.selectbox("Collection", ids, None, key=picked, placeholder="Choose another", width=400)
        st.stop()
    name = asked or in_hand(collections) or default
    put_in_address(key, name)
    chosen = ids[name] if name else None
    st.session_state.update({IN_HAND: (chosen, max(collections)), shown: name, picked: name})
    index = 0 if default else None
    st.sidebar.selectbox("Collection", ids, index, key=picked, placeholder="Any")
    return chosen


def one_collection() -> int:
    """The one that the address names, or else the one in hand, or else the newest."""
    collections = collections_or_stop()
    newest = max(collections)
    return _collection("collection", collections, collections[newest]) or newest


def purpose(collection_id: int) -> None:
    """Not by on_change, which a timed refresh can use up. A pick holds only for the purpose that the box showed."""
    saved = library.purpose(store(), collection_id)
    if is_admin() and (picked := st.session_state.get(f"purpose {collection_id} {saved}", saved)) != saved:
        library.set_purpose(store(), collection_id, saved := picked)
    st.sidebar.selectbox(
        "Purpose",
        PURPOSES,
        list(PURPOSES).index(saved),
        PURPOSES.__getitem__,
        f"purpose {collection_id} {saved}",
        "It decides what each page leads to: who was there, or complete frames to train on. A change loses nothing.",
        disabled=not is_admin(),
    )


def _sizes(prefix: str = "") -> dict[str, Any]:
    chosen = {
        "min_size": st.select_slider(
            "Smallest size, px",
            (NO_LIMIT, *SIZES),
            key=f"{prefix}smallest",
            bind="query-params",
            help="A box's size is its longer side, in pixels of the full-size photo.",
        ),
        "max_size": st.select_slider(
            "Largest size, px", (*SIZES, NO_LIMIT), NO_LIMIT, key=f"{prefix}largest", bind="query-params"
        ),
    }
    return {name: None if size == NO_LIMIT else float(size) for name, size in chosen.items()}


def confidence_slider(label: str, collection_id: int) -> float:
    """It follows the verdicts. A value set by hand or link lasts until the collection or its threshold changes."""
    start = confidence.of_collection(store(), collection_id)
    scope = collection_id, confidence.threshold(store(), collection_id)
    last_scope, last_start = st.session_state.get(SLIDER_FOR, (scope, start))
    if last_scope != scope or (last_start != start and st.session_state.get("confidence") == last_start):
        st.session_state["confidence"] = start
    st.session_state[SLIDER_FOR] = scope, start
    return st.slider(label, FLOOR, 1.0, start, 0.01, key="confidence", bind="query-params")


def say_hidden(*shown: Filter) -> None:
    """Under a confidence slider."""
    st.caption(confidence.hidden(store(), shown))


def review_filter(collection_id: int) -> Filter:
    with st.sidebar:
        return Filter(collection_id, min_score=confidence_slider("Confidence", collection_id), **_sizes())


def days_and_hours(first_label: str, last_label: str) -> dict[str, Any]:
    days = {
        f"{end}_day": st.date_input(label, None, "1970-01-01", key=key, format="YYYY-MM-DD", bind="query-params")
        for end, label, key in (("first", first_label, "from"), ("last", last_label, "until"))
    }
    start, end = (
        column.time_input(label, None, key=f"{end}_time", step=60, bind="query-params")
        for column, end, label in zip(st.columns(2), ("from", "until"), ("Time from", "Time until"), strict=True)
    )
    return {**days, "from_time": start, "until_time": end and end.replace(second=59)}


def _verdict(confirmed_first: bool) -> Any:
    if not confirmed_first:
        return _pick("Verdict", "verdict", VERDICTS)
    if st.session_state.get("verdict", "") is None:  # Export's "Any", which Streamlit would take over as no choice.
        del st.session_state["verdict"]
    labels = VERDICTS | {NO_LIMIT: NO_LIMIT}
    picked = st.selectbox("Verdict", labels, 0, labels.__getitem__, "verdict", bind="query-params")
    return None if picked == NO_LIMIT else picked


def gallery_filter(confirmed_first: bool = False) -> Filter:
    collections, choices = collections_or_stop(), library.choices(store())
    # The other pages name their collection this way, and ignoring it here would quietly mean all of them.
    if (named := st.query_params.pop("collection", None)) and "in" not in st.query_params:
        st.query_params["in"] = named
    collection = _collection("in", collections, None)
    with st.sidebar:
        verdict = _verdict(confirmed_first)
        low, high = st.slider("Confidence", 0.0, 1.0, (0.0, 1.0), 0.01, key="score", bind="query-params")
        under_slider = st.container()
        sizes = _sizes("size_")
        upper, lower = _pick("Upper clothing", "upper", COLOURS), _pick("Lower clothing", "lower", COLOURS)
        posture, facing = _pick("Posture", "posture", POSTURES), _pick("Facing", "facing", FACINGS)
        source = _pick("Photo or video", "source", library.source_names(store(), collection))
        frame_state = _pick("Frame state", "frame_state", FRAME_STATES)
        reviewer, model = _pick("Reviewer", "reviewer", choices.reviewers), _pick("Model", "model", choices.models)
        times = days_and_hours("Taken from", "Taken until")
    wanted = Filter(
        collection=collection,
        source=source,
        frame_states=(frame_state,) if frame_state else (),
        verdict=verdict,
        min_score=low or None,
        max_score=high if high < 1 else None,
        posture=posture,
        facing=facing,
        upper=upper,
        lower=lower,
        reviewer=reviewer,
        model=model,
        **sizes,
        **times,
    )
    with under_slider:
        say_hidden(replace(wanted, leads=True))
    return wanted
