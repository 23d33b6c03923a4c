"""The Events page's Streamlit side: which timeline, and when its recordings began."""

import streamlit as st

from detector.detail import VIDEO_FLOOR
from web.components import mount
from web.context import store
from web.widgets import problems_shown
from workflows import confidence, events, library, recording_details, timelines
from workflows.names import MAX_NAME
from workflows.timelines import Timeline


def follow_link() -> None:
    """`?recording=` selects a collection that holds it, and its timeline."""
    if not (asked := st.query_params.pop("recording", "")).isdecimal():
        return
    for collection_id, name in library.collections(store()).items():
        for timeline in timelines.listed(store(), collection_id):
            if asked in (str(recording.id) for recording in timeline.recordings):
                st.query_params["collection"] = name
                st.session_state["timeline"] = timeline.id
                return


def _timeline(collection_id: int) -> Timeline:
    if not (found := {timeline.id: timeline for timeline in timelines.listed(store(), collection_id)}):
        st.subheader("No video in this collection", anchor=False)
        st.write("Events say who entered which part of a camera's view, and when. Add a video, or go live.")
        st.page_link("pages/add.py", label="Add footage", icon=":material/add_photo_alternate:")
        st.stop()
    return found[st.sidebar.selectbox("Camera", found, format_func=lambda key: found[key].title, key="timeline")]


@st.dialog("Start time and camera")
def _correct(collection_id: int, timeline: Timeline) -> None:
    files = {recording.id: recording for recording in timeline.recordings}
    recording = files[st.selectbox("Recording", files, format_func=lambda key: files[key].name)]
    with st.form(f"details {recording.id}", border=False):
        label = ", ".join(filter(None, ["Started", recording_details.STATED_BY[recording.stated_by]]))
        typed = st.text_input(label, f"{recording_details.start_of(recording):%Y-%m-%d %H:%M:%S}")
        zones = recording_details.time_zones(recording)
        zone = st.selectbox("Time zone", zones, zones.index(recording.time_zone))
        camera = st.text_input(
            "Camera", recording.camera, MAX_NAME, help="A camera's files share a timeline and zones."
        )
        others_too = len(files) > 1 and st.checkbox("Move the other files of this timeline along", True)
        if st.form_submit_button("Save", type="primary"):
            with problems_shown():
                recording_details.correct(store(), collection_id, recording.id, typed, zone, camera, others_too)
                st.rerun()


def show(collection_id: int) -> None:
    timeline = _timeline(collection_id)
    with st.sidebar:
        about = "Unjudged people are listed from this confidence. Confirmed ones always are."
        start = max(confidence.of_collection(store(), collection_id), VIDEO_FLOOR)
        min_score = st.slider("Confidence", VIDEO_FLOOR, 1.0, start, 0.01, help=about)
        first = timeline.recordings[0]
        st.caption(
            f"Times are in {first.time_zone}." + (" The start is a guess." if first.stated_by == "guess" else "")
        )
        if st.button("Edit start time", icon=":material/schedule:", width="stretch"):
            _correct(collection_id, timeline)
    span = {"collection": collection_id, "recording": timeline.id, "min_score": min_score}
    name = library.collections(store())[collection_id]
    # The starts are there so that the list is fetched again when one is corrected.
    starts = [recording_details.start_of(recording) for recording in timeline.recordings]
    mount("events", span=span, collection=name, starts=starts, **events.camera_view(store(), timeline))
