"""Who is looking at a page. Streamlit heeds no widget that is undrawn or disabled, so either is a real bar."""

from collections.abc import Mapping

import streamlit as st

from web.context import store
from workflows import accounts
from workflows.accounts import Account, access


def cookie_name() -> str:
    # Servers on one host share their cookies, whatever their ports.
    return f"tinyspot-{store().id[:8]}"


def account_of(cookies: Mapping[str, str]) -> Account | None:
    token = cookies.get(cookie_name())
    return accounts.signed_in(store(), token) if token else None


def account() -> Account | None:
    """None where no sign-in is needed. A page whose sign-in has ended stops here."""
    if not access.shared.is_set():
        return None
    if not (found := account_of(st.context.cookies)):
        st.stop()
    return found


def name() -> str | None:
    return found.name if (found := account()) else None


def is_admin() -> bool:
    """On a server that only its own machine can reach, everyone is."""
    found = account()
    return not found or found.is_admin


def admins_only(what: str) -> bool:
    """True for an admin. Others are told that only an admin can do `what`, such as "train a model"."""
    if not (allowed := is_admin()):
        st.caption(f"Only an admin can {what}.")
    return allowed
