"""The Models page: which model is used where, and every model that is kept."""

import streamlit as st

from base.errors import BadRequest
from models.catalogue import DETECTORS
from web.context import STATIC, own_path, store
from web.screens.train import result
from web.who import admins_only, is_admin
from web.widgets import heading, problems_shown
from workflows import library, model_choice
from workflows.train import hub, registry, wording


def _in_use() -> None:
    places, choices = registry.places(store()), model_choice.choices(store())
    with st.container(border=True, gap="xsmall", key="in-use"):
        st.markdown("**In use**")
        for key, choice in choices.items():
            place, name, back = st.columns([2, 2, 3], vertical_alignment="center")
            place.text(places[key])
            name.text(choice.name if key is None or choice.before else f"{choice.name} (the default)")
            if choice.before and is_admin():
                with back.container(horizontal=True, vertical_alignment="center"):
                    result.roll_back_button("in use", [choice])
                    st.text(f"to {choice.before}")
        st.caption(
            "A model is used for footage that is added or run again. A collection also learns from its verdicts,"
            " unless that is switched off on its Overview. Rolling a learned model back switches learning off."
        )


@st.dialog("Delete this model?")
def _delete(model: registry.RegisteredModel) -> None:
    heading(model.name)
    places = registry.places(store())
    if using := ", ".join(places[key] for key in registry.users(store(), model.name)):
        st.text(f"It is in use. These go back to the model that they had before: {using}.")
    st.write("The people that it found, and your verdicts on them, stay. Deleting it cannot be undone.")
    with st.container(horizontal=True):
        # Keyed by where it is used, so a press counts only if that is still what the dialog said.
        pressed = st.button(
            "Delete for good", f"delete {model.id} from {using}", type="primary", icon=":material/delete:"
        )
        if st.button("Keep"):
            st.rerun()
    if pressed:
        with problems_shown():
            registry.delete(store(), model.id)
            st.rerun()


def _card(model: registry.RegisteredModel) -> None:
    with st.container(border=True, gap="xsmall", key=f"model-{model.id}"):
        record = model.record
        comparison = record and record.comparison
        measures = wording.measures(comparison).items() if comparison else ()
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(model.name, ", ".join(f"{title} {old:.2f} → {new:.2f}" for title, (old, new) in measures))
            if is_admin():
                link = f"{own_path()}/models/{model.id}/file"
                st.html(f'<a class="tinyspot-download" href="{link}" download>Download</a>', width="content")
                if st.button("Delete", f"delete {model.id}"):
                    _delete(model)
        lines = (
            [wording.data(record, library.collections(store())), wording.verdict(model), *record.terms]
            if record
            else []
        )
        st.text("\n".join([hub.origin(store(), model), *lines]))
        result.offer(model, suggest=False)
        if record and st.toggle("Scores and training", key=f"details {model.id}"):
            result.scores(model)
            result.training(record)


def _from_hub() -> None:
    with st.form("hub", border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            typed = st.text_input("Add a model from Hugging Face", placeholder="owner/repository", max_chars=500)
            pressed = st.form_submit_button("Fetch", icon=":material/download:")
        st.caption(
            "The name or address of a YOLO checkpoint. Many there are trained on aerial footage: check its licence."
        )
        if pressed:
            with problems_shown(), st.spinner("Fetching and checking the model"):
                if not (name := hub.parsed(typed)):
                    raise BadRequest("Write its name as owner/repository, or paste its address on huggingface.co.")
                st.text(f"It works, and is kept as {hub.keep(store(), name).name}. You can adopt it below.")


def show() -> None:
    st.html(STATIC / "train/train.css")
    st.header("Models", anchor=False)
    admins_only("adopt, roll back or delete a model")
    _in_use()
    if model_choice.choices(store())[None].name in DETECTORS and not registry.listed(store()):
        st.write(wording.STOCK)
        st.page_link("pages/train.py", label="Train a better model", icon=":material/model_training:")
    if is_admin():
        _from_hub()
    for model in registry.listed(store()):
        _card(model)
