"""Choose a comparison, follow it while it runs, and start another."""

from functools import partial

import streamlit as st

from web import confirm
from web.context import STATIC, store
from web.screens.compare import form, tabs
from web.who import admins_only, is_admin
from web.widgets import heading, problem
from workflows import tasks
from workflows.compare import task, wording

ABOUT = (
    "Score models on pictures in which everyone is labelled, just as they would run on your footage. You see which"
    " finds more people, how sure that is, what it costs in time, and the confidence threshold that suits it."
)


@st.dialog("New comparison", width="medium")
def _new() -> None:
    if admins_only("start a comparison"):
        form.show()


@st.fragment(run_every=1)
def _follow(task_id: int) -> None:
    running = next((each for each in task.listed(store()) if each.id == task_id), None)
    if not running or running.state != "waiting":
        st.rerun()
    st.progress(running.share)
    st.text(running.note or "Waiting to start")
    st.caption("You can close this page meanwhile.")


def _chosen(listed: list[tasks.Task]) -> tasks.Task:
    by_id = {each.id: each for each in listed}
    if (started := st.session_state.pop("started", None)) in by_id:
        st.session_state["comparison"] = started
    with st.sidebar:
        titles = {each.id: f"{each.title} (#{each.id})" for each in listed}
        chosen = by_id[st.selectbox("Comparison", titles, format_func=titles.__getitem__, key="comparison")]
        if is_admin():
            if st.button("New comparison", icon=":material/add:", type="primary", width="stretch"):
                _new()
            label = "Cancel" if chosen.state == "waiting" else "Remove"
            loss, remove = "Its scores, charts and pictures are lost.", partial(tasks.remove, store(), chosen.id)
            question = confirm.Question("Delete the comparison", titles[chosen.id], loss, remove)
            confirm.button(label, f"remove {chosen.id}", question, width="stretch")
    return chosen


def show() -> None:
    st.html(STATIC / "train/train.css")
    st.html(STATIC / "compare/compare.css")
    if not (listed := task.listed(store())):
        st.header("Compare models", anchor=False)
        with st.container(width=680):
            st.write(ABOUT)
            if admins_only("start a comparison"):
                form.show()
        return
    if (chosen := _chosen(listed)).result:
        result = task.result_of(store(), chosen)
        heading(result.name, wording.extent(result))
        tabs.show(chosen.id, result)
        return
    heading(f"Comparing models on {chosen.title}")
    if chosen.error:
        problem(chosen.error)
    else:
        _follow(chosen.id)
