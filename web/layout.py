"""What surrounds every page."""

from collections.abc import Mapping

import streamlit as st

from web.context import STATIC


def frame_page() -> None:
    st.set_page_config(
        page_title="tinyspot", page_icon=STATIC / "layout/icon.svg", layout="wide", initial_sidebar_state=250
    )
    st.logo(STATIC / "layout/logo.svg", icon_image=STATIC / "layout/icon.svg", size="large")
    st.html(STATIC / "layout/page.css")


def mark_section(sections: Mapping[str, list[st.Page]], page: st.Page) -> None:
    """Streamlit marks the current page, but not the folded section, or the "more", that holds it."""
    items = [[each] for each in sections[""]] + [pages for title, pages in sections.items() if title]
    place = next(place for place, pages in enumerate(items, 1) if page in pages)
    menu, item = '[data-testid="stTopNav"]', f"> :nth-child({place})"
    rest = f'{menu}:has({item}[aria-hidden="true"]) > .rc-overflow-item-rest'
    st.html(f"<style>{menu} {item}, {rest} {{ --current: #8da3b040; }}</style>")
