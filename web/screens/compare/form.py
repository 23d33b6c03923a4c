"""Start a comparison."""

import streamlit as st

from detector.detail import DEFAULT_DETAIL, DETAILS
from models.catalogue import DETECTORS
from web.context import store
from web.screens import licence
from web.widgets import machine, problems_shown
from workflows import library, model_choice
from workflows.accounts.typed_paths import typed_path
from workflows.compare import task
from workflows.compare.result import ComparisonRequest
from workflows.train import readiness, registry


def _models() -> list[str]:
    own = [model.name for model in registry.listed(store())]
    suggested = list(dict.fromkeys([model_choice.choices(store())[None].name, *own[:1]]))
    about = "Published weights are downloaded if need be. Add your own checkpoint on the Add footage page."
    return st.multiselect("Models", list(dict.fromkeys([*suggested, *own, *DETECTORS])), suggested, help=about)


def show() -> None:
    names = library.collections(store())
    ready = readiness.collections_with_frames(store(), list(names))
    collection_id, typed = None, ""
    sources = "A collection's complete frames", f"A data set on {machine()}"
    if from_collection := st.radio("Score on", sources, 0 if ready else 1, horizontal=True) == sources[0]:
        none = "None has a complete frame yet"
        collection_id = st.selectbox("Collection", ready, format_func=names.__getitem__, placeholder=none)
    else:
        typed = st.text_input("Folder or zip", placeholder="The full path of pictures with labels, in any format")
    models = _models()
    detail = st.selectbox("Detail", DETAILS, DETAILS.index(DEFAULT_DETAIL), help="As when you add footage.")
    if st.button("Compare", type="primary", icon=":material/compare:", disabled=not licence.accepted(models)):
        with problems_shown():
            dataset = None if from_collection else str(typed_path(typed))
            st.session_state["started"] = task.start(store(), ComparisonRequest(models, collection_id, dataset, detail))
            st.rerun()
