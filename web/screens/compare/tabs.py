"""A finished comparison."""

import json
from html import escape

import streamlit as st

from web.components import mount
from web.context import store
from web.screens.compare import charts
from web.screens.train.result import banner
from web.who import admins_only
from web.widgets import problem
from workflows import confidence
from workflows.compare import wording
from workflows.compare.result import ComparisonResult, ModelResult, as_json


def _table(result: ComparisonResult, title: str, columns: list[dict[str, str]]) -> None:
    head = "".join(f"<th>{escape(row.model)}</th>" for row in result.rows)
    tips = [f' title="{escape(column["Engine"])}"' if "Engine" in column else "" for column in columns]
    body = "".join(
        f"<tr><th>{name}</th>"
        + "".join(f"<td{tip}>{escape(column[name])}</td>" for column, tip in zip(columns, tips, strict=True))
        + "</tr>"
        for name in columns[0]
        if name != "Engine"
    )
    st.html(f'<table class="tinyspot-figures"><thead><tr><th>{title}</th>{head}</tr></thead>{body}</table>')


def _figures(result: ComparisonResult) -> None:
    st.text("\n".join(wording.notes(result)))
    groups = [wording.groups(row) for row in result.rows]
    titles = list(groups[0])
    # Two abreast while the models are few.
    sides = st.columns(2, gap="large") if len(result.rows) <= 3 else [st.container()] * 2
    for place, title in enumerate(titles):
        with sides[2 * place // len(titles)]:
            _table(result, title, [own[title] for own in groups])
    st.text(wording.SIZE)
    if result.problems:
        problem("\n".join(["These could not be read, and are left out:", *result.problems]))
    st.download_button(
        "Download as JSON", json.dumps(as_json(result), indent=2), "comparison.json", icon=":material/download:"
    )


def _offer(result: ComparisonResult, row: ModelResult) -> None:
    best, in_use, collection_id = row.figures.best, row.figures.in_use, result.collection_id
    with st.container(horizontal=True, vertical_alignment="center", key=f"threshold-{row.sha256}"):
        better = best.f1 > in_use.f1
        wanted = best.threshold if better else confidence.DEFAULT_CONFIDENCE
        st.button(
            f"Use {wanted:.2f}" if better else f"Back to {wanted:.2f}",
            f"use {wanted} for {row.sha256} in {collection_id}",
            on_click=confidence.use,
            args=(store(), row.sha256, collection_id, wanted),
            type="primary" if better else "secondary",
            disabled=wanted == in_use.threshold,
            width=110,
        )
        waits = bool(collection_id and confidence.model_of(store(), collection_id) != row.sha256)
        st.text(wording.threshold(row, waits), width="stretch")


def _curves(result: ComparisonResult) -> None:
    for column, chart in zip(st.columns(2), (charts.precision_recall, charts.f1_by_threshold), strict=True):
        column.vega_lite_chart(spec=chart(result), height=400)
    if admins_only("change a threshold"):
        with st.container(gap="xsmall"):
            for row in result.rows:
                _offer(result, row)
        where = "this collection" if result.collection_id else "each collection that has no threshold of its own"
        st.caption(f"A model's threshold is where the confidence sliders of Review, Events and Map start, in {where}.")


def _costs(result: ComparisonResult) -> None:
    costs = {
        "Accuracy against speed": ("Frames a second", [row.fps for row in result.rows]),
        "Accuracy against size": ("Parameters, millions", [row.parameters / 1e6 for row in result.rows]),
    }
    for column, (title, cost) in zip(st.columns(2), costs.items(), strict=True):
        column.vega_lite_chart(spec=charts.accuracy_against(result, title, *cost), height=400)
    st.caption("Bars are the intervals of AP50. Speed is this machine's, and drops while it does other work.")


def show(task_id: int, result: ComparisonResult) -> None:
    if warnings := wording.warnings(result):
        problem("\n".join(warnings))
    if verdicts := wording.verdicts(result):
        banner(" ".join(verdicts), good=wording.has_a_winner(result))
    figures, curves, costs, pictures = st.tabs(["Figures", "Curves and threshold", "Speed and size", "Pictures"])
    with figures:
        _figures(result)
    with curves:
        _curves(result)
    with costs:
        _costs(result)
    with pictures:
        models = [{"name": row.model, "threshold": row.figures.best.threshold} for row in result.rows]
        mount("compare/compare", task=task_id, models=models)
