"""What the whole web process shares."""

from functools import cache
from pathlib import Path

import streamlit as st

from storage.store import Store

STATIC = Path(__file__).parent / "static"


@cache
def store() -> Store:
    return Store()


def base_path() -> str:
    """The path prefix, such as "/spot", or nothing."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def own_path() -> str:
    """Where tinyspot's routes are mounted."""
    return f"{base_path()}/tinyspot"
