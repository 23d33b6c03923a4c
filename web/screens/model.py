"""Choose a model, fetch it, and offer other ways where that fails."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from base.errors import UserError
from models.catalogue import DETECTORS, DETR_MODEL
from models.engines import devices
from models.weights import ModelError
from web.context import store
from web.screens import licence
from web.screens.train import result
from web.who import admins_only, is_admin
from web.widgets import problem, problems_shown
from workflows import model_choice
from workflows.model_choice import Models
from workflows.train import registry
from workflows.train.wording import STOCK, verdict


def _checked(file: UploadedFile) -> str | Exception:
    """The hash of the model that was kept, or why it was not. Each upload is tried once."""
    if (key := f"checked {file.file_id}") not in st.session_state:
        with st.spinner("Checking the model"):
            try:
                st.session_state[key] = registry.add_upload(store(), file.name, file.getvalue()).sha256
            except UserError as error:
                st.session_state[key] = error
    outcome: str | Exception = st.session_state[key]
    return outcome


def _own_file(key: str, collection: str | None) -> None:
    if not (file := st.file_uploader("An Ultralytics checkpoint", "pt", key=key)):
        return
    if isinstance(outcome := _checked(file), Exception):
        problem(str(outcome))
    elif model := registry.with_hash(store(), outcome):
        places = registry.places(store())
        using = ", ".join(places[place] for place in registry.users(store(), model.name))
        st.text(f"{model.name} is in use for: {using}" if using else f"{model.name} works. Nothing uses it yet.")
        # The default is suggested only while it would change no other collection.
        in_hand: list[int | None] = [place for place, name in places.items() if place and name == collection]
        if model.is_offered:
            result.adoption(model, in_hand if len(places) > 1 else [None], key)
        else:
            st.text(verdict(model))


def _prepared(name: str) -> Models | ModelError:
    """Tried once a session, so that a missing network does not slow every click."""
    bar = st.empty()  # In every run, or what follows would move and be rebuilt.
    if (key := f"prepared {name}") not in st.session_state:

        def show(done: int, total: int) -> None:
            bar.progress(done / total, f"Downloading weights: {done / 1e6:.0f} of {total / 1e6:.0f} MB")

        try:
            st.session_state[key] = model_choice.prepare(name, show)
        except ModelError as error:
            st.session_state[key] = error
        bar.empty()
    outcome: Models | ModelError = st.session_state[key]
    return outcome


def _offer_others(name: str, collection: str | None, error: ModelError) -> None:
    st.subheader("The model could not be fetched", anchor=False)
    problem(str(error))
    if not admins_only("choose another model"):
        return
    own, detr, again = st.columns(3, border=True)
    with own:
        st.markdown("**Use a weights file**")
        _own_file("offered weights", collection)
    with detr:
        st.markdown("**Use DETR**")
        st.caption("167 MB from Hugging Face. It is much slower than YOLO11, and finds fewer tiny people.")
        st.button(
            f"Use {DETR_MODEL}",
            on_click=model_choice.choose,
            args=(store(), DETR_MODEL, model_choice.scope_of(store(), collection)),
            disabled=name == DETR_MODEL,
        )
    with again:
        st.markdown("**Back online?**")
        st.button("Try again", on_click=lambda: st.session_state.pop(f"prepared {name}"))


def _picker(scope: int | None, disabled: bool) -> str:
    """Not by on_change, which a timed refresh can use up. A pick holds only for the choice that the box showed."""
    choice = model_choice.choices(store())[scope]
    picked = st.session_state.get(f"detector {scope} {choice}", choice.name)
    if picked != choice.name and not disabled:
        with problems_shown():
            model_choice.adopt(store(), picked, {scope: choice.name})
        choice = model_choice.choices(store())[scope]
    offered = [model.name for model in registry.listed(store()) if model.is_offered]
    names = list(dict.fromkeys([*DETECTORS, *offered, choice.name]))
    label, key = "This collection's model" if scope else "Model", f"detector {scope} {choice}"
    st.selectbox(label, names, names.index(choice.name), key=key, disabled=disabled)
    if not scope and len(registry.places(store())) > 1:
        st.caption("It is the default: every collection with no model of its own uses it.")
    return choice.name


@st.fragment(run_every=5)
def _gpu_notice() -> None:
    """The worker learns of some troubles only once it has work."""
    if notice := devices.notice():
        text, _, command = notice.partition("\n")
        problem(text)
        if command:
            st.code(command, None, wrap_lines=True)


def models(collection: str | None = None, locked: bool = False) -> Models | None:
    """The models to detect with in this collection, or None while the user is being offered other ways."""
    # In a container, so that the expander below keeps its place, and stays open, when the model changes.
    with st.sidebar.container():
        if devices.may_have_gpu():
            _gpu_notice()
        name = _picker(model_choice.scope_of(store(), collection), locked or not is_admin())
        if name in DETECTORS:
            st.caption(STOCK)
        may_change = admins_only("change the model") and not locked
        if may_change and name in DETECTORS:
            st.page_link("pages/train.py", label="Train a better model", icon=":material/model_training:")
    if may_change:
        with st.sidebar.expander("Use your own weights"):
            _own_file("own weights", collection)
    if not licence.accepted([name]):
        return None
    located = model_choice.resolved(store(), name)
    outcome = _prepared(located)
    if isinstance(outcome, ModelError):
        _offer_others(located, collection, outcome)
        return None
    if outcome.pose_problem:
        with st.sidebar.expander("Posture will be unknown", icon=":material/info:"):
            st.text(outcome.pose_problem)
    return outcome
