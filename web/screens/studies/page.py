"""Choose a study, follow it while it runs, and start another."""

from functools import partial

import streamlit as st

from web import confirm
from web.context import STATIC, store
from web.screens.studies import form, tabs
from web.who import admins_only, is_admin
from web.widgets import heading, problem, problems_shown
from workflows import tasks
from workflows.studies import results, studies, wording

ABOUT = (
    "Find out which training choices matter on your own footage. A study trains with every combination of the factors,"
    " several times over, and says how much each one helped and how sure that is. `tinyspot study` takes any other"
    " option or level."
)


@st.dialog("New study", width="medium")
def _new() -> None:
    if admins_only("start a study"):
        form.show()


@st.fragment(run_every=3)
def _follow(task_id: int) -> None:
    study = next((each for each in studies.listed(store()) if each.id == task_id), None)
    if not study or study.state != "waiting":
        st.rerun()
    st.progress(study.share)
    if studies.is_stopped(store(), study):
        st.markdown("This command was stopped. To go on, give `tinyspot study` the same file again.")
    else:
        st.text(study.note or "Waiting to start")
        st.caption("You can close this page meanwhile.")
    if runs := studies.runs_of(store(), task_id):
        tabs.curves(study.design, runs)


def _chosen(listed: list[studies.Started]) -> studies.Started:
    by_id = {each.id: each for each in listed}
    if (started := st.session_state.pop("started study", None)) in by_id:
        st.session_state["study"] = started
    with st.sidebar:
        titles = {each.id: f"{each.design.study.title} (#{each.id})" for each in listed}
        chosen = by_id[st.selectbox("Study", titles, format_func=titles.__getitem__, key="study")]
        if is_admin():
            if st.button("New study", icon=":material/add:", type="primary", width="stretch"):
                _new()
            label = "Cancel" if chosen.state == "waiting" else "Remove"
            remove = partial(tasks.remove, store(), chosen.id)
            question = confirm.Question("Delete the study", titles[chosen.id], "Its runs are deleted too.", remove)
            confirm.button(label, f"remove {chosen.id}", question, width="stretch")
    return chosen


def _resume(study: studies.Started, label: str) -> None:
    if is_admin() and st.button(label, f"resume {study.id}", icon=":material/play_arrow:"):
        with problems_shown():
            st.session_state["started study"] = studies.start(store(), study.design)
            st.rerun()


def show() -> None:
    st.html(STATIC / "studies/studies.css")
    if not (listed := studies.listed(store())):
        st.header("Studies", anchor=False)
        with st.container(width=680):
            st.write(ABOUT)
            if admins_only("start a study"):
                form.show()
        return
    chosen = _chosen(listed)
    if chosen.state == "done":
        with problems_shown():
            found = results.read(store(), chosen.id)
            heading(found.design.study.title, wording.extent(found))
            if any(run.error for run in found.runs):
                _resume(chosen, "Try the missing runs again")
            tabs.show(chosen.id, found)
        return
    heading(chosen.design.study.title)
    if chosen.error:
        problem(chosen.error)
        _resume(chosen, "Resume")
    else:
        _follow(chosen.id)
