"""A study's findings, charts and tables."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from training.studies.design import Design
from training.studies.findings import BY_EPOCH, Cell
from training.studies.runs import StudyRun
from web.context import own_path
from web.widgets import problem
from workflows.studies import charts, results, tables, wording
from workflows.studies.results import Results

ABREAST = 3


def _abreast(specs: Sequence[charts.Spec]) -> None:
    for start in range(0, len(specs), ABREAST):
        for column, spec in zip(st.columns(ABREAST), specs[start:], strict=False):
            column.vega_lite_chart(spec=spec, height=340)


def curves(design: Design, runs: Sequence[StudyRun], cells: Sequence[Cell] = ()) -> None:
    measures = [measure for measure in wording.names(design.study) if measure in BY_EPOCH]
    _abreast([charts.learning_curves(design, runs, measure, cells) for measure in measures])
    st.caption(wording.CURVES)


def _measure(found: Results, key: str) -> str:
    names = wording.names(found.design.study)
    return st.radio("Measure", names, format_func=names.__getitem__, horizontal=True, key=key)


def _verdicts(found: Results) -> None:
    items = (
        f"<dt>{escape(factor)}</dt><dd>{'<br>'.join(map(escape, sentences))}</dd>"
        for factor, sentences in wording.verdicts(found).items()
    )
    st.html(f'<dl class="tinyspot-verdicts">{"".join(items)}</dl>')


def show(task_id: int, found: Results) -> None:
    with st.sidebar:
        st.html(
            f'<a class="tinyspot-download" href="{own_path()}/tasks/{task_id}/file" download>Download the report</a>'
        )
        st.download_button("Download as JSON", results.as_json(found), results.FILE, width="stretch")
    if warnings := wording.warnings(found):
        problem("\n".join(warnings))
    _verdicts(found)
    learning, plots, tests, runs = st.tabs(["Learning curves", "Box and interaction plots", "Tests", "Runs"])
    with learning:
        curves(found.design, found.runs, found.findings.cells)
        for measure in wording.HEADLINES:
            st.html(tables.plateaus(found, measure).html())
    with plots:
        _abreast(charts.plots(found, _measure(found, "plotted")))
        st.caption("Each dot is a run. Where lines are not parallel, one factor's effect depends on the other.")
    with tests:
        for table in (*tables.tests(found, _measure(found, "tested")), tables.manova(found)):
            st.html(table.html())
    with runs:
        st.html(tables.means(found).html() + tables.runs(found).html())
    st.text("\n".join(wording.notes(found)))
