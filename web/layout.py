"""What surrounds every page."""

import streamlit as st

from web.context import STATIC


def frame_page() -> None:
    st.set_page_config(
        page_title="tinyspot", page_icon=STATIC / "layout/icon.svg", layout="wide", initial_sidebar_state=250
    )
    st.logo(STATIC / "layout/logo.svg", icon_image=STATIC / "layout/icon.svg", size="large")
    st.html(STATIC / "layout/page.css")
