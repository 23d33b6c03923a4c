"""Show the licence of a model's weights before they are used."""

from collections.abc import Iterable

import streamlit as st

from models import licence
from web.context import store
from web.who import admins_only
from web.widgets import problems_shown
from workflows import model_choice


def accepted(names: Iterable[str]) -> bool:
    """Whether these models may be used. If not, the licence and its checkbox are drawn."""
    if not any(model_choice.awaits_licence(store(), name) for name in names):
        return True
    box = st.empty()
    with box.container(border=True):
        st.markdown(f"**Licence.** {licence.SUMMARY} [Deci's text]({licence.ADDRESS}) has the last word.")
        # Not by on_change, which a timed refresh can use up.
        if admins_only("accept it") and st.checkbox("I accept the licence of the YOLO-NAS weights"):
            with problems_shown():
                licence.accept()
                box.empty()
                return True
    return False
