"""Choose a model, fetch it, and offer other ways where that fails."""

import streamlit as st

from models.catalogue import DETECTORS, DETR_MODEL
from models.weights import ModelError
from web.context import store
from web.screens import licence
from web.who import admins_only, is_admin
from web.widgets import problem, problems_shown
from workflows import model_choice
from workflows.learn import kept
from workflows.learn.wording import STOCK
from workflows.model_choice import Models


def _own_file(key: str, scope: int | None) -> None:
    """Not by on_change, which a timed refresh can take over while the page is drawn with the old model."""
    file = st.file_uploader("An Ultralytics checkpoint", "pt", key=key)
    if file and st.session_state.get(f"taken {key}") != file.file_id:
        st.session_state[f"taken {key}"] = file.file_id
        with problems_shown():
            kept.add_upload(store(), file.name, file.getvalue(), scope)
            st.rerun()


def _prepared(name: str) -> Models | ModelError:
    """Tried once a session, so that a missing network does not slow every click."""
    if (key := f"prepared {name}") not in st.session_state:
        bar = st.empty()

        def show(done: int, total: int) -> None:
            bar.progress(done / total, f"Downloading weights: {done / 1e6:.0f} of {total / 1e6:.0f} MB")

        try:
            st.session_state[key] = model_choice.prepare(name, show)
        except ModelError as error:
            st.session_state[key] = error
        bar.empty()
    outcome: Models | ModelError = st.session_state[key]
    return outcome


def _offer_others(name: str, scope: int | None, error: ModelError) -> None:
    st.subheader("The model could not be fetched", anchor=False)
    problem(str(error))
    if not admins_only("choose another model"):
        return
    own, detr, again = st.columns(3, border=True)
    with own:
        st.markdown("**Use a weights file**")
        _own_file("offered weights", scope)
    with detr:
        st.markdown("**Use DETR**")
        st.caption("167 MB from Hugging Face. It is much slower than YOLO11, and finds fewer tiny people.")
        st.button(
            f"Use {DETR_MODEL}",
            on_click=model_choice.choose,
            args=(store(), DETR_MODEL, scope),
            disabled=name == DETR_MODEL,
        )
    with again:
        st.markdown("**Back online?**")
        st.button("Try again", on_click=lambda: st.session_state.pop(f"prepared {name}"))


def _choose(scope: int | None) -> None:
    with problems_shown():
        model_choice.choose(store(), st.session_state["detector"], scope)


def models(collection: str | None = None, locked: bool = False) -> Models | None:
    """The models to detect with in this collection, or None while the user is being offered other ways."""
    scope = model_choice.scope_of(store(), collection)
    name = st.session_state["detector"] = model_choice.choices(store())[scope].name
    offered = [model.name for model in kept.listed(store()) if model.is_offered]
    with st.sidebar:
        st.selectbox(
            "This collection's model" if scope else "Model",
            dict.fromkeys([*DETECTORS, *offered, name]),
            key="detector",
            on_change=_choose,
            args=(scope,),
            disabled=locked or not is_admin(),
        )
        if name in DETECTORS:
            st.caption(STOCK)
        if admins_only("change the model") and not locked:
            if name in DETECTORS:
                st.page_link("pages/improve.py", label="Train a better model", icon=":material/model_training:")
            with st.expander("Use your own weights"):
                _own_file("own weights", scope)
    if not licence.accepted([name]):
        return None
    located = model_choice.resolved(store(), name)
    outcome = _prepared(located)
    if isinstance(outcome, ModelError):
        _offer_others(located, scope, outcome)
        return None
    if outcome.pose_problem:
        with st.sidebar.expander("Posture will be unknown", icon=":material/info:"):
            st.text(outcome.pose_problem)
    return outcome
