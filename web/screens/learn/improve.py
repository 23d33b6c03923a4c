"""The Improve page: start a training, follow it, and see what came of it."""

import streamlit as st

from web.context import STATIC, store
from web.screens.learn import forms, result
from web.who import admins_only, is_admin
from web.widgets import heading, problem
from workflows import library, tasks
from workflows.learn import kept, readiness, trainings, wording


def _title(training: trainings.Training) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"Training on {training.title}", f"from {training.order.start}, {training.order.recipe} recipe")
        if is_admin() and st.button("Dismiss" if training.error else "Cancel", f"cancel {training.id}"):
            tasks.remove(store(), training.id)
            st.rerun()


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
        st.text(training.note or "Waiting for the worker")
        if (curves := trainings.curves(store(), task_id))[0]:
            result.curves(*curves)
        st.caption("You can go on reviewing, or close this page. Frames completed from now on join the next round.")


def _latest(model: kept.Model, record: kept.Record) -> None:
    result.banner(wording.verdict(model), good=model.is_offered)
    if not model.is_offered:
        st.write("So it is not offered, and nothing has changed. Complete more frames, or train for longer.")
    result.offer(model, suggest=True)
    result.scores(model)
    for terms in record.terms:
        st.text(terms)
    with st.expander("How it was trained"):
        st.text(f"{wording.origin(model)} {wording.data(record, library.collections(store()))}")
        result.training(record)


def show() -> None:
    st.html(STATIC / "learn.css")
    st.header("Improve the model", anchor=False)
    chosen, unfinished = forms.settings() if admins_only("train a model") else None, trainings.unfinished(store())
    for training in unfinished:
        if not training.error:
            _follow(training.id)
            continue
        with st.container(border=True, gap="small"):
            _title(training)
            problem(training.error)
    if any(not (training.error or training.by_command) for training in unfinished):
        return
    latest = next((model for model in kept.listed(store()) if model.record), None)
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
