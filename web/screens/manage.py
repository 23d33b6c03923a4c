"""Rename and delete a collection or a source in it, and switch its learning."""

import streamlit as st

from web.context import store
from web.who import admins_only, is_admin
from web.widgets import heading, problems_shown
from workflows import library
from workflows.learn import schedule, status
from workflows.names import MAX_NAME, counted


@st.dialog("Rename")
def _rename(collection_id: int, source_id: int | None, name: str) -> None:
    with st.form("rename", border=False):
        typed = st.text_input("New name", name, MAX_NAME)
        if st.form_submit_button("Rename", type="primary"):
            with problems_shown():
                renamed = library.rename(store(), collection_id, source_id, typed)
                if source_id is None:
                    st.query_params["collection"] = renamed
                st.rerun()


@st.dialog("Delete for good?")
def _delete(collection_id: int, source_id: int | None, name: str) -> None:
    loss = library.loss(store(), collection_id, source_id)
    heading(name)
    st.write(
        f"This deletes {counted(loss.sources, 'file')} ({loss.bytes / 1e6:,.1f} MB), "
        f"{counted(loss.proposals, 'box', 'boxes')} and **{counted(loss.verdicts, 'verdict')}**. It cannot be undone."
    )
    if lost := library.tasks_lost(store(), collection_id, source_id):
        st.write("These may hold pictures of it, and are removed or stopped:")
        st.text("\n".join(lost))
    st.caption("Your original files are not touched. A file that is also in another collection stays there.")
    st.caption("Models trained on it stay, without their pictures of it.")
    with st.container(horizontal=True):
        if st.button("Delete", type="primary", icon=":material/delete:"):
            with problems_shown(), st.spinner("Deleting"):
                library.delete(store(), collection_id, source_id)
                if source_id is None:
                    st.query_params.pop("collection", None)
                st.rerun()
        if st.button("Keep"):
            st.rerun()


def _buttons(what: str, collection_id: int, source_id: int | None, name: str) -> None:
    if st.button(f"Rename {what}", icon=":material/edit:", width="stretch"):
        _rename(collection_id, source_id, name)
    if st.button(f"Delete {what}", icon=":material/delete:", width="stretch"):
        _delete(collection_id, source_id, name)


def _learning(collection_id: int) -> None:
    """Keyed by its state, so that it follows a change made elsewhere, such as a rollback."""
    is_on = schedule.is_on(store(), collection_id)
    st.toggle(
        "Learn from verdicts",
        is_on,
        f"learning {collection_id} {is_on}",
        "Once a few pages are judged, the model is trained on them in the background, and looks for more people."
        " A model that you trained yourself is left as it is.",
        on_change=schedule.switch,
        args=(store(), collection_id, not is_on),
        disabled=not is_admin(),
    )
    if line := status.of(store(), collection_id)["line"]:
        st.text(line)


def show(collection_id: int) -> None:
    with st.sidebar:
        _learning(collection_id)
        if not admins_only("rename or delete"):
            return
        _buttons("collection", collection_id, None, library.collections(store())[collection_id])
        st.divider()
        names = library.source_names(store(), collection_id)
        if source_id := st.selectbox(
            "Photo or video", names, None, names.__getitem__, placeholder="Rename or delete one"
        ):
            _buttons("it", collection_id, source_id, names[source_id])
