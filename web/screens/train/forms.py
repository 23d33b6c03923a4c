"""The two ways to start a training: from complete frames, and from a public set."""

from typing import Any

import streamlit as st

from base.errors import BadRequest
from models.catalogue import STARTS
from web.context import store
from web.screens import licence
from web.screens.train.result import banner
from web.widgets import problems_shown
from workflows import library
from workflows.accounts.typed_paths import typed_path
from workflows.labelled.starters import STARTERS
from workflows.names import counted
from workflows.train import readiness, registry, request, trainings, wording

RECIPE_HELP = "**quick** takes minutes on a CPU. **full** is the published recipe, of up to 200 epochs, for a GPU."
START_HELP = (
    "RetinaNet, Faster R-CNN and YOLO-NAS want a GPU. **imagenet** and **scratch** have not learned people yet."
)


def settings() -> dict[str, Any]:
    """The sidebar, as arguments for a request."""
    trainable = [*STARTS, *(model.name for model in registry.listed(store()))]
    with st.sidebar:
        recipe = st.selectbox("Recipe", request.recipes(store()), help=RECIPE_HELP)
        own_minutes = None
        with problems_shown():
            own_minutes = request.recipe_named(store(), recipe).minutes
        hint = f"{own_minutes:g}" if own_minutes else "No limit"
        minutes = st.number_input("Minutes of training", 1, None, None, placeholder=hint)
        start = st.selectbox("Start from", trainable, None, placeholder="The model in use", help=START_HELP)
        licence.accepted([start] if start else [])
        sharpness = (
            request.BLURRED_BELOW if st.checkbox("Drop blurred pictures", help="They are listed afterwards.") else None
        )
    return {"recipe": recipe, "start": start, "minutes": minutes, "least_sharpness": sharpness}


def _start(data: request.TrainingData, chosen: dict[str, Any]) -> None:
    trainings.start(store(), request.make(store(), data, **chosen))
    st.rerun()


def from_frames(having_frames: list[int], chosen: dict[str, Any]) -> None:
    names = library.collections(store())
    ids = st.multiselect("Learn from these collections", names, having_frames, names.__getitem__)
    ready = readiness.of(store(), ids)
    first, *others = st.columns(4)
    first.metric("Complete frames", f"{ready.complete:,}", border=True, height="stretch")
    for column, (part, size) in zip(others, ready.sizes.items(), strict=True):
        people = counted(size.people, "person", "people")
        column.metric(wording.PART_TITLES[part], f"{size.frames:,}", people, "off", border=True, delta_arrow="off")
    banner(ready.advice, good=ready.level in ("few", "enough"))
    for note in ready.notes:
        st.caption(note)
    data = request.TrainingData(ids)
    old, in_use = request.old_model(store(), data), request.model_in_use(store(), data)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        pressed = st.button(
            "Train", type="primary", icon=":material/model_training:", disabled=ready.level == "nothing"
        )
        st.page_link("pages/review.py", label="Complete more frames", icon=":material/rule:")
        st.text(f"The model to beat is {old}.")
    if old != in_use:
        st.text(f"{in_use} is in use, but it learned from these frames, so they cannot test it.")
    if pressed:
        with problems_shown():
            _start(data, chosen)


def from_starter(chosen: dict[str, Any]) -> None:
    st.write("No labels yet? Train the optimized network on a public set of tiny people. Pick the one most like yours.")
    key = st.radio(
        "Public set",
        STARTERS,
        format_func=lambda key: STARTERS[key].title,
        captions=[starter.about for starter in STARTERS.values()],
        horizontal=True,
    )
    starter = STARTERS[key]
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**Terms.** {starter.terms} [The publisher's page]({starter.home}) has the last word.")
        st.markdown(f"**Download.** {starter.download}")
    hint = "The full path. Leave it empty to download." if starter.urls else "The full path"
    typed = st.text_input("Your own copy of the set", key=f"copy of {key}", placeholder=hint, width=560).strip()
    label = "Accept the terms, download and train" if starter.urls and not typed else "Accept the terms and train"
    if st.button(label, type="primary", icon=":material/model_training:"):
        with problems_shown():
            if typed and not typed_path(typed).exists():
                raise BadRequest(f"There is no such folder: {typed}")
            _start(request.TrainingData(dataset=str(typed_path(typed)) if typed else None, starter=key), chosen)
