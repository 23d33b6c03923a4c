"""The Live page's Streamlit side: the browser's webcam. The view itself is web/static/live/."""

import streamlit as st
from streamlit_webrtc import WebRtcMode, create_video_sink_track, webrtc_streamer

from detector.detail import LIVE_DETAILS
from storage.queries.models import is_learned
from web.context import store
from web.screens import model
from workflows.live.feeds import udp
from workflows.live.setup import DEFAULT_COLLECTION, Setup
from workflows.live.webcam import Webcam
from workflows.names import MAX_NAME, checked_name

DEFAULT_NAME = "Webcam"
SIZES = {"1080p": (1920, 1080), "720p": (1280, 720), "480p": (640, 480)}
# Fewer frames than a camera can give, so that each gets more of the bits.
FRAME_RATE = 15
DETAIL_HELP = """
- **native** looks at every pixel once, and finds people from about 24 px tall.
- **auto** and **finest** enlarge the picture to find smaller people, at far fewer frames a second.
- **standard**, **640** and **1280** scale it down, for speed.
"""


def _name(label: str, default: str, running: bool, hint: str | None = None) -> str:
    typed = st.text_input(
        label, default, MAX_NAME, f"live {label}", help=hint, disabled=running, persist_state="session"
    )
    return checked_name(typed.strip() or default)


def webcam() -> None:
    running = "webcam" in st.session_state and st.session_state["webcam"].state.playing
    with st.sidebar:
        st.markdown("**This browser's camera**")
        camera = _name("Name", DEFAULT_NAME, running, "Zones and timelines belong to this name.")
        collection = _name("Collection", DEFAULT_COLLECTION, running)
        size = st.selectbox("Size", SIZES, key="live size", disabled=running, persist_state="session")
        detail = st.selectbox(
            "Detail", LIVE_DETAILS, key="live detail", help=DETAIL_HELP, disabled=running, persist_state="session"
        )
    if not (models := model.models(collection, locked=running)):
        return
    setup = Setup(camera, collection, models, detail)
    own: Webcam = st.session_state.setdefault("live webcam", Webcam(store(), setup))
    if running and models != own.setup.models and not is_learned(models.detector.name):
        st.sidebar.caption("The new model is used from the camera's next start.")
    if not running:
        own.setup = setup
        udp.confine(st.context.headers.get("User-Agent", ""))
    width, height = SIZES[size]
    with st.container(key="webcam-controls"):
        webrtc_streamer(
            "webcam",
            WebRtcMode.SENDONLY,
            rtc_configuration={"iceServers": []},  # Left unset, it would call on outside servers.
            media_stream_constraints={
                "video": {"width": {"ideal": width}, "height": {"ideal": height}, "frameRate": {"ideal": FRAME_RATE}},
                "audio": False,
            },
            sink_video_track=create_video_sink_track(own.receive, key="webcam", on_ended=own.stop),
            media_toggle_controls=False,
            translations={"start": "Start camera", "stop": "Stop camera", "select_device": "Choose camera"},
        )
