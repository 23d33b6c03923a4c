"""The Audit page's Streamlit side: starting an audit and waiting for it. The queue is web/static/audit/."""

from functools import partial

import streamlit as st

from detector.detail import DEFAULT_DETAIL, DETAILS
from review_stats.audit.suspects import KINDS
from web import confirm
from web.components import mount
from web.context import store
from web.screens import model
from web.who import is_admin
from web.widgets import problem
from workflows import library, model_choice, tasks
from workflows.audit import progress, task

ABOUT = (
    "A model looks at every labelled photo. Where it disagrees with the labels, you get a queue of likely errors:"
    " people with no label, labels on nobody, poor fits and doubles. The likeliest errors come first."
    " No label changes until you say so."
)


@st.fragment(run_every=1)
def _wait(collection_id: int) -> None:
    running = task.of(store(), collection_id)
    if not running or running.state != "waiting":
        st.rerun()
    st.progress(running.share)
    st.text(running.note or "Waiting to start")
    if is_admin():
        stop = partial(tasks.remove, store(), running.id)
        question = confirm.Question("Stop the audit", running.title, "It would have to start again.", stop)
        confirm.button("Cancel", f"cancel {running.id}", question)


def _offer(collection_id: int, again: bool) -> None:
    name = library.collections(store())[collection_id]
    ready = model.models(name)
    detail = st.sidebar.selectbox("Detail", DETAILS, DETAILS.index(DEFAULT_DETAIL), key="audit detail")
    (st.sidebar if again else st).button(
        "Audit again" if again else "Run the audit",
        type="secondary" if again else "primary",
        disabled=not ready,
        on_click=task.start,
        args=(store(), collection_id, model_choice.chosen(store(), name), detail),
    )


def _introduce() -> None:
    st.header("Audit labels", anchor=False)
    st.write(ABOUT)


def no_labels(reason: str = "There are no labels to audit yet. Import a labelled set first.") -> None:
    _introduce()
    st.info(reason)
    st.page_link("pages/import.py", label="Import labels", icon=":material/upload:")


def show(collection_id: int) -> None:
    stage, latest = progress.stage(store(), collection_id), task.of(store(), collection_id)
    waiting = latest and latest.state == "waiting"
    if latest and latest.error:
        problem(latest.error)
    if stage == "ready" and not waiting:
        kind = st.sidebar.selectbox(
            "Kind", KINDS, None, str.capitalize, "kind", placeholder="All kinds", bind="query-params"
        )
        st.sidebar.divider()
        _offer(collection_id, again=True)
        mount("audit/audit", collection=collection_id, name=library.collections(store())[collection_id], kind=kind)
    elif waiting:
        _introduce()
        _wait(collection_id)
    elif stage == "no labels":
        no_labels("This collection has no photos with imported labels. Choose another, or import some.")
    else:
        _introduce()
        if stage == "outdated":
            st.info("Labels were imported after the last audit, so it needs running again.")
        _offer(collection_id, again=False)
