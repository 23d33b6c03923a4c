"""The ways to add footage."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from detector.detail import DEFAULT_DETAIL, DEFAULT_RATE, DETAILS
from training.datasets.folder import CLUTTER
from web.components import mount
from web.context import store
from web.screens import model, samples
from web.screens.filters import in_hand
from web.who import admins_only
from web.widgets import machine, problems_shown
from workflows import library
from workflows.detection import jobs
from workflows.footage.inputs import MAX_FILE_BYTES, MEDIA_SUFFIXES, TOO_LARGE
from workflows.names import MAX_NAME
from workflows.samples import COLLECTIONS as SAMPLE_COLLECTIONS

DETAIL_HELP = """
- **auto** looks closer where the people are small.
- **finest** takes longer, and finds more.
- **standard**, **640** and **1280** are one quick pass over the scaled picture.
"""
TAB, AGAIN = "way in", "Run again"
TYPED, PICKED, SHOWN, STORED = "target", "picked target", "shown target", "stored target"
RATES = {rate: f"{rate:g} a second" for rate in sorted({1, 2, DEFAULT_RATE, 5, 10})} | {0: "Every frame"}


def _stored_collection(collections: dict[int, str]) -> str:
    """It starts as the one that was typed, or else the one in hand, or else the newest."""
    names, typed = list(collections.values()), st.session_state.get(TYPED, "").strip()
    likely = typed != jobs.DEFAULT_COLLECTION and typed, in_hand(collections), typed, collections[max(collections)]
    start = next(names.index(name) for name in likely if name in names)
    return st.selectbox("Collection", names, start, key=STORED, width=420)


def _follow_the_list(collections: dict[int, str]) -> None:
    """Put what was picked into the field or, on coming from another page, the collection in hand."""
    state = st.session_state
    if PICKED in state:  # Not by on_change, which a timed refresh can use up.
        if state[PICKED] and state[PICKED] != state[SHOWN]:
            state[TYPED] = state[PICKED]
    elif STORED not in state and TYPED not in st.query_params:  # A link's collection comes first.
        held = in_hand(collections)
        if held and held not in SAMPLE_COLLECTIONS:
            state[TYPED] = held


def collection(place: DeltaGenerator) -> str:
    """A field beside a list: a list that took new names would drop one that is typed without Enter."""
    collections = library.collections(store())
    with place.container(horizontal=True):
        if collections and st.session_state.get(TAB) == AGAIN:
            return _stored_collection(collections)
        _follow_the_list(collections)
        typed = st.text_input(
            "Collection",
            jobs.DEFAULT_COLLECTION,
            MAX_NAME,
            key=TYPED,
            help="A name for this piece of work, such as “North beach, 3 May”. Use a name again to add to it.",
            width=420,
            # Otherwise it is sent as the field is left, and that can cut short the run for the click that left it.
            live="0ms",
            bind="query-params",
            persist_state="session",
        )
        name = typed.strip() or jobs.DEFAULT_COLLECTION
        if names := list(collections.values()):
            st.session_state.update(dict.fromkeys((PICKED, SHOWN), name if name in names else None))
            st.selectbox("Or add to an earlier one", names, None, key=PICKED, placeholder="Choose", width=280)
    return name


def detail() -> str:
    return st.sidebar.selectbox(
        "Detail", DETAILS, DETAILS.index(DEFAULT_DETAIL), key="detail", help=DETAIL_HELP, persist_state="session"
    )


def sampling() -> jobs.Sampling:
    """Without its time range, which `_ranged` reads as work starts."""
    with st.sidebar:
        rate = st.selectbox(
            "Video frames", RATES, list(RATES).index(DEFAULT_RATE), RATES.__getitem__, "rate", persist_state="session"
        )
        for column, label, hint in zip(st.columns(2), ("From", "To"), ("0:00", "the end"), strict=True):
            column.text_input(
                label, key=f"range {label}", placeholder=hint, on_change="ignore", persist_state="session"
            )
    return jobs.Sampling(rate or None)


def _range() -> tuple[str, str]:
    return st.session_state["range From"], st.session_state["range To"]


def _ranged(request: jobs.Request) -> jobs.Request:
    return replace(request, sampling=request.sampling.between(*_range()))


def title(place: DeltaGenerator) -> bool:
    """True on the first run, when nothing has been added yet."""
    is_first_run = not library.collections(store())
    place.header("Find the tiny people in your footage" if is_first_run else "Add footage", anchor=False)
    return is_first_run


def welcome(place: DeltaGenerator, detail: str) -> None:
    steps = (
        f"**1. Add photos or video** below. They stay on {machine()}.",
        "**2. Review** what was found, forty people at a time.",
        "**3. Browse the gallery** of everyone you confirmed.",
    )
    with place:
        for column, step in zip(st.columns(3, border=True), steps, strict=True):
            column.markdown(step)
        samples.offer(detail, "welcome")
        if st.session_state.pop(model.SAMPLE_NEXT, False):
            samples.start_made_up(detail)


def _folder(request: jobs.Request) -> None:
    if not admins_only("use the server's folders"):
        return
    with st.form("folder", border=False):
        typed = st.text_input("Folder or file", placeholder="The full path. Subfolders are included.")
        if st.form_submit_button("Find people", type="primary"):
            with problems_shown():
                jobs.start_folder(store(), _ranged(request), typed)


def _again(request: jobs.Request) -> None:
    st.write("Run the model and detail in the sidebar over this collection's footage. Every verdict is kept.")
    if st.button("Run again", type="primary"):
        with problems_shown():
            jobs.start_again(store(), _ranged(request))


def inputs(request: jobs.Request) -> None:
    ways = "Upload", f"Folder on {machine()}", AGAIN, "Samples"
    upload, folder, again, sample = st.tabs(ways, key=TAB, on_change="rerun")
    with upload:
        rules = {"suffixes": MEDIA_SUFFIXES, "clutter": CLUTTER, "maxBytes": MAX_FILE_BYTES, "tooLarge": TOO_LARGE}
        names = {"collection": request.collection, "unnamed": jobs.DEFAULT_COLLECTION}
        mount("add/upload", detail=request.detail, sampling=request.sampling, range=_range(), **names, **rules)
    with folder:
        _folder(request)
    with again:
        _again(request)
    if sample.open:
        with sample:
            samples.offer(request.detail, "tab")
