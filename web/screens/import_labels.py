"""Import: choose a data set, see what it holds, then store it."""

from typing import Any

import streamlit as st

from web import who
from web.components import mount
from web.context import store
from web.widgets import machine, problem, problems_shown
from workflows.exchange import import_preview, import_task
from workflows.exchange.overlap import ImportEffect
from workflows.exchange.summary import Found, classes
from workflows.names import MAX_NAME, counted

TRUST = {
    "Labels to check": "Each label waits for a verdict in Review or Audit.",
    "Verified": "Frames are complete at once, ready to export and to train on.",
}


def inputs() -> None:
    st.header("Import labels", anchor=False)
    upload, folder = st.tabs(["Upload", f"Folder on {machine()}"])
    with upload:
        mount("import/dataset")
    with folder:
        if who.admins_only("use the server's folders"):
            _folder()


def _folder() -> None:
    with st.form("dataset-folder", border=False):
        typed = st.text_input("Folder or zip", placeholder="The full path. Nothing is stored until you have seen it.")
        if st.form_submit_button("Read it", type="primary"):
            with problems_shown():
                import_task.read_path(store(), typed)


def result(task_id: int, result: dict[str, Any]) -> None:
    if "lines" not in result:
        if result.get("uploaded") or who.admins_only("import from the server's folders"):
            (_preview if "found" in result else _doubt)(task_id, result)
        return
    st.text("\n".join(result["lines"]))
    _problems(result["problems"])
    with st.container(horizontal=True):
        chosen = {"collection": result["collection"]}
        st.page_link("pages/audit.py", label="Audit the labels", icon=":material/rule:", query_params=chosen)
        st.page_link("pages/review.py", label="Review", icon=":material/fact_check:", query_params=chosen)


def _problems(problems: list[str]) -> None:
    if problems:
        problem("\n".join(["These could not be read, and are left out:", *problems]))


def _doubt(task_id: int, result: dict[str, Any]) -> None:
    st.text(f"{result['doubt']}\nChoose a reading, and see it drawn before anything is stored.")
    _readings(task_id, result)


def _readings(task_id: int, result: dict[str, Any]) -> None:
    with st.container(horizontal=True):
        for name, meaning in result["dialects"].items():
            label = meaning[0].upper() + meaning[1:]
            if st.button(label, f"read-{task_id}-{name}", disabled=name == result.get("format")):
                with problems_shown():
                    import_task.read_as(store(), task_id, name)
                    st.rerun(scope="fragment")


def _drawn(task_id: int, result: dict[str, Any]) -> None:
    if sheets := import_task.previews(result):
        for column, (caption, jpeg) in zip(st.columns(import_preview.PICTURES), sheets, strict=False):
            column.image(jpeg, width="stretch", output_format="JPEG")
            column.text(caption)
        st.caption(import_preview.KEY)
    if result.get("dialects"):
        with st.expander("Are the boxes wrong? Read the labels another way"):
            _readings(task_id, result)


def _may_replace(task_id: int, effect: ImportEffect) -> int | None:
    if not effect.confirmed:
        return None
    st.text(effect.conflict())
    if not who.admins_only("replace confirmed labels. They are kept"):
        return None
    choices = ["Keep them", f"Replace {counted(effect.confirmed, 'confirmed label')}"]
    captions = ["The new labels join them.", "In every collection named. Reviewers' own verdicts stay."]
    # A choice made for another number does not carry over.
    chosen = st.radio("Confirmed labels", choices, captions=captions, key=f"replace-{task_id}-{effect.confirmed}")
    return None if chosen == choices[0] else effect.confirmed


def _preview(task_id: int, result: dict[str, Any]) -> None:
    found = Found(**result["found"])
    st.text("\n".join([found.headline, *found.notes]))
    _problems(found.problems)
    _drawn(task_id, result)
    left, right = st.columns([3, 2], gap="large")
    people = left.multiselect(
        "Classes that are people",
        sorted(found.counts, key=lambda name: -found.counts[name]),
        found.likely_people,
        format_func=lambda name: f"{name} ({found.counts[name]:,})",
        key=f"people-{task_id}",
    )
    for line in classes(found, people)[1:]:
        left.text(line)
    collection = left.text_input("Collection", found.name, MAX_NAME, key=f"into-{task_id}")
    trust = right.radio("Bring the labels in as", list(TRUST), captions=list(TRUST.values()), key=f"trust-{task_id}")
    effect, verified = import_task.effect_of(result, people), trust == "Verified"
    for note in effect.notes(verified):
        st.text(note)
    may_replace = _may_replace(task_id, effect)
    if st.button("Import", f"accept-{task_id}", type="primary", disabled=bool(found.counts) and not people):
        with problems_shown():
            import_task.accept(store(), task_id, collection, people, verified, who.name(), may_replace)
            st.rerun(scope="fragment")
