"""Start a study."""

import streamlit as st

from training.studies import cost
from web.context import store
from web.widgets import machine, problems_shown
from workflows import library
from workflows.accounts.typed_paths import typed_path
from workflows.studies import offers, studies
from workflows.train import readiness, request


def show() -> None:
    names = library.collections(store())
    ready = readiness.collections_with_frames(store(), list(names))
    sources = "A collection's complete frames", f"A data set on {machine()}"
    if st.radio("Train on", sources, 0 if ready else 1, horizontal=True) == sources[0]:
        key = st.selectbox("Collection", ready, format_func=names.__getitem__, placeholder="None has a complete frame")
        collection, typed = names[key] if key else None, ""
    else:
        collection = None
        typed = st.text_input("Folder or zip", placeholder="The full path of pictures with labels, in any format")
    factors = st.multiselect("Factors", offers.OFFERED, ["augmentation"], format_func=offers.title, max_selections=4)
    with st.container(horizontal=True):
        rest = {
            "recipe": st.selectbox("Recipe", request.recipes(store())),
            "seeds": st.number_input("Seeds", 1, 20, 3, help="Repeats of each training. More show smaller effects."),
            "epochs": st.number_input("Epochs", 1, 1000, 12),
            "epoch_samples": st.number_input("Samples an epoch", 1, 100_000, 512, 64),
        }
    with problems_shown():
        design = None
        if factors and (collection or typed):
            design = offers.design(store(), collection or typed_path(typed), factors, rest)
        st.text("\n".join(cost.stated(design)) if design else "Choose the pictures and a factor, to see the cost.")
        if st.button("Start the study", type="primary", icon=":material/science:", disabled=not design) and design:
            st.session_state["started study"] = studies.start(store(), design)
            st.rerun()
