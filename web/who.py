"""Who is looking at a page."""

import streamlit as st


def is_admin() -> bool:
    """On a server that only its own machine can reach, everyone is."""
    return True


def admins_only(what: str) -> bool:
    """True for an admin. Others are told that only an admin can do `what`, such as "train a model"."""
    if not (allowed := is_admin()):
        st.caption(f"Only an admin can {what}.")
    return allowed
