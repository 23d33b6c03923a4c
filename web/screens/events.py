"""The Events page's Streamlit side: which timeline, and when its recordings began."""

import uuid

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from detector.detail import VIDEO_FLOOR
from storage.queries.filters import Filter
from storage.schema.rows import RecordingRow
from web.components import mount
from web.context import store
from web.screens import filters
from web.widgets import problems_shown
from workflows import confidence, library
from workflows.names import MAX_NAME
from workflows.video import event_list, recording_details, timelines
from workflows.video.events import EventFilter, EventOrder
from workflows.video.timelines import Timeline

IN_HAND, ASKED_FOR = "recording in hand", "recording asked for"
START_FIELD = "start field"
ORDERS: dict[EventOrder, str] = {
    "oldest": "Oldest first",
    "newest": "Newest first",
    "longest": "Longest first",
    "shortest": "Shortest first",
}


def follow_link() -> None:
    """`?recording=` selects a collection that holds it, and its timeline."""
    if not (asked := st.query_params.pop("recording", "")).isdecimal():
        return
    for collection_id, name in library.collections(store()).items():
        for timeline in timelines.listed(store(), collection_id):
            if asked in (str(recording.id) for recording in timeline.recordings):
                st.query_params["collection"] = name
                st.session_state[ASKED_FOR] = timeline.id
                return


def _timeline(collection_id: int) -> tuple[Timeline, int]:
    """The one chosen, and how many there are to choose from."""
    if not (found := {timeline.id: timeline for timeline in timelines.listed(store(), collection_id)}):
        st.subheader("No video in this collection", anchor=False)
        st.write("Events say who entered which part of a camera's view, and when. Add a video, or go live.")
        st.page_link("pages/add.py", label="Add footage", icon=":material/add_photo_alternate:")
        st.stop()
    holder = {recording.id: key for key, timeline in found.items() for recording in timeline.recordings}
    first = next(iter(found))
    # A list forgets a choice whose title has changed, so each set of titles gets its own, on the recording in hand.
    widget = f"timeline {hash(tuple((key, timeline.title) for key, timeline in found.items()))}"
    if (asked := st.session_state.pop(ASKED_FOR, None)) or widget not in st.session_state:
        addressed = {str(key): key for key in holder}.get(st.query_params.get("camera", ""))
        st.session_state[widget] = holder.get(asked or addressed or st.session_state.get(IN_HAND, 0), first)
    st.session_state[IN_HAND] = chosen = st.sidebar.selectbox("Camera", found, 0, lambda key: found[key].title, widget)
    filters.put_in_address("camera", None if chosen == first else str(chosen))
    return found[chosen], len(found)


def _start_field(place: DeltaGenerator, recording: RecordingRow, zone: str, form: str) -> str:
    """It follows the time zone until something is typed into it."""
    key, shown = f"start {form} {zone}", recording_details.as_typed(recording_details.start_in(recording, zone))
    last_form, last_key, last_shown = st.session_state.get(START_FIELD, (None, "", None))
    if key not in st.session_state:
        typed = st.session_state.get(last_key, last_shown) if last_form == form else last_shown
        st.session_state[key] = shown if typed == last_shown else typed
    st.session_state[START_FIELD] = form, key, shown
    label = ", ".join(filter(None, ["Started", recording_details.start_source(recording)]))
    return place.text_input(label, key=key)


@st.dialog("Start time and camera")
def _correct(collection_id: int, timeline: Timeline, opening: str) -> None:
    """`opening` differs each time, so that what was typed and dismissed does not come back."""
    files = {recording.id: recording for recording in timeline.recordings}
    recording = files[st.selectbox("Recording", files, format_func=lambda key: files[key].name, key=opening)]
    form = f"{opening} {recording.id}"
    above, zones = st.container(), recording_details.time_zones(recording)
    zone = st.selectbox("Time zone", zones, zones.index(recording.time_zone), key=f"time zone {form}")
    typed = _start_field(above, recording, zone, form)
    about = "A camera's files share a timeline and zones."
    camera = st.text_input("Camera", timeline.camera, MAX_NAME, f"camera {form}", help=about)
    others_too = len(files) > 1 and st.checkbox("Move the other files of this timeline along", True, f"along {form}")
    # Of one height, so that Save does not move from under a click.
    said = st.container(height=72, border=False)
    saving = st.button("Save", type="primary")
    with said, problems_shown():
        effect = recording_details.effect(recording, typed, zone)
        if saving:
            with st.spinner("Saving"):
                recording_details.correct(store(), collection_id, recording.id, typed, zone, camera, others_too)
                st.session_state[ASKED_FOR] = recording.id
            st.rerun()
        st.text(effect)


def _wanted() -> EventFilter:
    order = st.selectbox("Order", ORDERS, format_func=ORDERS.__getitem__, key="event_order", bind="query-params")
    min_seconds = st.number_input("Stayed at least, seconds", 0, step=5, key="stayed", bind="query-params")
    only_down = st.checkbox("Only someone down", key="down", bind="query-params")
    return EventFilter(order, min_seconds, only_down, **filters.days_and_hours("From", "Until"))


def show(collection_id: int) -> None:
    timeline, choices = _timeline(collection_id)
    with st.sidebar:
        about = "Unjudged people are listed from this confidence. Confirmed ones always are."
        start = max(confidence.of_collection(store(), collection_id), VIDEO_FLOOR)
        min_score = st.slider(
            "Confidence", VIDEO_FLOOR, 1.0, start, 0.01, key=f"events {collection_id} {start}", help=about
        )
        files = tuple(recording.id for recording in timeline.recordings)
        filters.say_hidden(Filter(sources=files, verdict="waiting", min_score=min_score, leads=True))
        first = timeline.recordings[0]
        st.caption(
            f"Times are in {first.time_zone}." + (" The start is a guess." if first.stated_by == "guess" else "")
        )
        if st.button("Edit start time", icon=":material/schedule:", width="stretch"):
            _correct(collection_id, timeline, uuid.uuid4().hex)
        wanted = _wanted()
    span = {"collection": collection_id, "recording": timeline.id, "min_score": min_score}
    name = library.collections(store())[collection_id]
    # The starts are there so that the list is fetched again when one is corrected.
    starts = [recording_details.start_of(recording) for recording in timeline.recordings]
    view = event_list.camera_view(store(), timeline)
    mount("events/events", span=span, wanted=wanted, collection=name, starts=starts, timelines=choices, **view)
