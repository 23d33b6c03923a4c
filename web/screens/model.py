"""Choose a model, fetch it, and offer other ways where that fails."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from base.errors import UserError
from models import weights
from models.catalogue import CATALOGUE, DETECTORS, DETR_MODEL
from models.engines import devices
from models.weights import ModelError, WeightsUnavailable
from web.context import store
from web.screens import licence
from web.screens.train import result
from web.who import admins_only, is_admin
from web.widgets import problem, problems_shown
from workflows import model_choice
from workflows.model_choice import Models
from workflows.train import registry
from workflows.train.wording import STOCK, verdict

SAMPLE_NEXT = "the sample is next"
DETR_MB = round(CATALOGUE[DETR_MODEL].size / 1e6)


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
            bar.progress(done / total, f"Downloading the model: {done / 1e6:.0f} of {total / 1e6:.0f} MB")

        try:
            st.session_state[key] = model_choice.prepare(name, show)
        except ModelError as error:
            st.session_state[key] = error
        bar.empty()
    outcome: Models | ModelError = st.session_state[key]
    return outcome


def _why_not_detr() -> ModelError | None:
    """As far as is known without downloading it."""
    try:
        weights.check_usable(DETR_MODEL)
    except ModelError as error:
        return error
    tried = st.session_state.get(f"prepared {DETR_MODEL}")
    return tried if isinstance(tried, ModelError) else None


def _use_detr(collection: str | None, then_sample: bool) -> None:
    """The choice changes only once DETR is here."""
    if not isinstance(_prepared(DETR_MODEL), ModelError):
        model_choice.choose(store(), DETR_MODEL, model_choice.scope_of(store(), collection))
        st.session_state[SAMPLE_NEXT] = then_sample
    st.rerun()


def _try_again(name: str, is_main: bool) -> None:
    if st.button("Try again", type="primary" if is_main else "secondary"):
        for each in (name, DETR_MODEL):
            st.session_state.pop(f"prepared {each}", None)
        st.rerun()


def _offer_others(name: str, collection: str | None, error: ModelError, then_sample: bool) -> None:
    """One sentence and one main button. The causes and the other ways are folded away."""
    no_detr = _why_not_detr()
    what = name if name in DETECTORS else "The chosen model"
    what += " could not be downloaded" if isinstance(error, WeightsUnavailable) else " cannot be used here"
    if not is_admin():
        st.write(f"{what}, and only an admin can choose another model.")
    elif no_detr:
        st.write(f"{what}, and no other is at hand: connect and try again, or add a model file under Details.")
        _try_again(name, is_main=True)
    else:
        st.write(f"{what}, but you can go on with DETR, a slower model ({DETR_MB} MB from Hugging Face).")
        if st.button("Use DETR on a sample picture" if then_sample else "Use DETR", type="primary"):
            _use_detr(collection, then_sample)
    with st.expander("Details and other ways"):
        st.text("\n\n".join(dict.fromkeys(str(each) for each in (error, no_detr) if each)))
        if is_admin():
            _own_file("offered weights", collection)
            if not no_detr:
                _try_again(name, is_main=False)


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


def models(collection: str | None = None, locked: bool = False, then_sample: bool = False) -> Models | None:
    """The models to detect with in this collection, or None while the user is being offered other ways.

    With `then_sample`, taking the offered model sets `SAMPLE_NEXT` in the session.
    """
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
        with st.sidebar.expander("Use your own model"):
            _own_file("own weights", collection)
    if not licence.accepted([name]):
        return None
    located = model_choice.resolved(store(), name)
    outcome = _prepared(located)
    if isinstance(outcome, ModelError):
        _offer_others(located, collection, outcome, then_sample)
        return None
    if outcome.pose_problem:
        with st.sidebar.expander("Posture will be unknown", icon=":material/info:"):
            st.text(outcome.pose_problem)
    return outcome
