"""Running and finished tasks of one kind. They are read from the database, so a reload changes nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from web import confirm
from web.context import own_path, store
from web.who import is_admin
from web.widgets import heading, problem
from workflows import tasks


def _remove_button(kind: str, task: tasks.Task) -> None:
    key, remove = f"remove-{task.id}", partial(tasks.remove, store(), task.id)
    if task.state == "waiting":
        label, action, loss = "Cancel", f"Stop the {kind}", "It would have to start again."
    elif task.result and task.result.get("file"):
        label, action, loss = "Remove", f"Delete the {kind}", "Its file can no longer be downloaded."
    else:
        st.button("Dismiss", key, on_click=remove)
        return
    if is_admin():
        confirm.button(label, key, confirm.Question(action, task.title, loss, remove))


@st.fragment(run_every=1)
def listed(
    kind: str, show_result: Callable[[int, dict[str, Any]], None] | None = None, collection_id: int | None = None
) -> None:
    """`show_result` takes a finished task's id and result."""
    for task in tasks.of_kind(store(), kind, collection_id):
        with st.container(border=True, gap="xsmall", key=f"task-{task.id}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                heading(task.title)
                if task.result and task.result.get("file"):
                    link = f"{own_path()}/tasks/{task.id}/file"
                    st.html(f'<a class="tinyspot-download" href="{link}" download>Download</a>', width="content")
                _remove_button(kind, task)
            if task.state == "waiting":
                st.progress(task.share)
                st.text(task.note or "Waiting to start")
            if task.error:
                problem(task.error)
            if task.result and show_result:
                show_result(task.id, task.result)
