"""The Train page: start a training, follow it, and see what came of it."""

from functools import partial

import streamlit as st

from web import confirm
from web.context import STATIC, store
from web.screens.train import forms, result
from web.who import admins_only, is_admin
from web.widgets import heading, problem
from workflows import library, tasks
from workflows.train import readiness, registry, trainings, wording


def _title(training: trainings.Training) -> None:
    can_resume = training.id in [each.id for each in trainings.interrupted(store())]
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"Training on {training.title}", f"from {training.request.start}, {training.request.recipe} recipe")
        if not is_admin():
            return
        # Only the command writes the file that its --out names.
        if can_resume and not training.request.out and st.button("Resume", f"resume {training.id}", type="primary"):
            trainings.resume(store(), training.id)
            st.rerun()
        label = "Cancel" if not training.error else "Discard" if can_resume else "Dismiss"
        key, remove = f"{label} {training.id}", partial(tasks.remove, store(), training.id)
        if label == "Dismiss":
            st.button(label, key, on_click=remove)
        else:
            loss = "What it has learnt so far is lost."
            confirm.button(label, key, confirm.Question("Discard the training", training.title, loss, remove))


def _failed(training: trainings.Training, error: str) -> None:
    with st.container(border=True, gap="small"):
        _title(training)
        problem(error)
        if trainings.has_saved(store(), training.id):
            by_command = " To go on: tinyspot train --resume" if training.request.out else ""
            st.text(trainings.what_is_kept(store(), training.id) + by_command)


@st.fragment(run_every=2)
def _follow(task_id: int) -> None:
    training = next((each for each in trainings.unfinished(store()) if each.id == task_id), None)
    if not training or training.error:
        st.rerun()
    with st.container(border=True, gap="small"):
        _title(training)
        st.progress(training.share)
        if training.by_command and not trainings.is_running(store(), task_id):
            st.markdown("This command was interrupted. To go on: `tinyspot train --resume`")
            return
        st.text(training.note or "Waiting to start")
        if (curves := trainings.curves(store(), task_id))[0]:
            result.curves(*curves)
        st.caption("You can go on reviewing, or close this page. Frames completed from now on join the next round.")


def _latest(model: registry.RegisteredModel, record: registry.Record) -> None:
    result.banner(wording.verdict(model), good=model.is_offered)
    if not model.is_offered:
        is_used = registry.users(store(), model.name)
        outcome = "It was adopted all the same." if is_used else "So it is not offered, and nothing has changed."
        st.write(f"{outcome} Complete more frames, or train for longer.")
    result.offer(model, suggest=True)
    result.scores(model)
    for terms in record.terms:
        st.text(terms)
    with st.expander("How it was trained"):
        st.text(f"{wording.origin(model)} {wording.data(record, library.collections(store()))}")
        result.training(record)


def show() -> None:
    st.html(STATIC / "train/train.css")
    st.header("Train a better model", anchor=False)
    chosen, unfinished = forms.settings() if admins_only("train a model") else None, trainings.unfinished(store())
    for training in unfinished:
        if training.error:
            _failed(training, training.error)
        else:
            _follow(training.id)
    if any(not (training.error or training.by_command) for training in unfinished):
        return
    latest = next((model for model in registry.listed(store()) if model.record and not model.is_learned), None)
    if chosen is None:
        if latest and latest.record:
            _latest(latest, latest.record)
        return
    having_frames = readiness.collections_with_frames(store(), list(library.collections(store())))
    frames, starter = "Train on your frames", "Start from a public set"
    titles = ["Latest result"] * bool(latest) + ([frames, starter] if having_frames else [starter, frames])
    tabs = dict(zip(titles, st.tabs(titles), strict=True))
    if latest and latest.record:
        with tabs["Latest result"]:
            _latest(latest, latest.record)
    with tabs[frames]:
        forms.from_frames(having_frames, chosen)
    with tabs[starter]:
        forms.from_starter(chosen)
