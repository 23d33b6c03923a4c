"""A collection's progress, and what its verdicts say about the detector."""

from html import escape

import streamlit as st

from storage.queries.filters import Filter
from training.evaluation.metrics import Scores
from web.context import store
from workflows import library, next_steps
from workflows.labelled.threshold import MIN_FRAMES, MIN_PEOPLE, suggest
from workflows.names import counted
from workflows.review import overview


def _shares(title: str, bands: list[overview.Band]) -> None:
    st.markdown(f"**{title}**")
    if not bands:
        st.caption("Judge some crops first.")
        return
    rows = "".join(
        f'<tr><th>{escape(band.label)}</th><td><progress value="{band.share}"></progress></td>'
        f"<td><b>{band.share:.0%}</b> of {band.judged:,}</td></tr>"
        for band in bands
    )
    st.html(f'<table class="tinyspot-shares">{rows}</table>')


def _threshold(suggestion: Scores | None, collection: str) -> None:
    st.markdown("**Suggested confidence**")
    if not suggestion:
        st.write(f"Complete {MIN_FRAMES} frames or more, with at least {MIN_PEOPLE} people in all, to get one.")
    else:
        st.write(
            f"At **{suggestion.threshold:.2f}**, {suggestion.precision:.0%} of the boxes fit a person, and they cover"
            f" {suggestion.recall:.0%} of the {suggestion.people:,} confirmed boxes"
            f" in {counted(suggestion.pictures, 'frame')}."
        )
        query = {"collection": collection, "confidence": str(suggestion.threshold)}
        st.page_link(
            "pages/review.py", label="Review at this confidence", icon=":material/arrow_forward:", query_params=query
        )
    st.caption("It is measured on complete frames only.")


def _missed(collection_id: int, has_photos: bool, for_labels: bool) -> None:
    said = overview.thoroughness(store(), Filter(collection_id))
    st.markdown("**People still missed**")
    st.write(said.among_boxes)
    st.write(said.spot_check if has_photos else "The model can miss people altogether. Play the video to be sure.")
    if for_labels:
        st.caption(f"Checked in full: {said.swept}")


def _next_steps(collection_id: int, name: str) -> None:
    with st.container(horizontal=True, gap="medium", key="next-steps"):
        for place, (page, label) in enumerate(next_steps.of(store(), collection_id)):
            st.page_link(
                f"pages/{page}.py",
                label=label if place else f"**Next: {label}**",
                icon=None if place else ":material/arrow_forward:",
                query_params={"collection": name},
            )


def show(collection_id: int) -> None:
    figures, name = overview.of(store(), collection_id), library.collections(store())[collection_id]
    st.html(f'<h2 class="tinyspot-title">{escape(name)}</h2>')
    people = "People confirmed" if figures.visits is None else "People in photos"
    confirmed = {people: figures.people, "Visits confirmed": figures.visits}
    for_labels = library.purpose(store(), collection_id) == "labels"
    frames = {
        "Frames complete": f"{figures.frames['complete']:,} of {sum(figures.frames.values()):,}",
        "Frames partly judged": f"{figures.frames['partial']:,}",
    }
    headline = {
        **(frames if for_labels else {}),
        **{label: f"{count:,}" for label, count in confirmed.items() if count is not None},
        "Rejected": f"{figures.boxes['rejected']:,}",
        "Unsure": f"{figures.boxes['unsure']:,}",
    }
    for column, (label, value) in zip(st.columns(len(headline)), headline.items(), strict=True):
        column.metric(label, value, border=True)
    if figures.visits is not None:
        st.caption("A visit is one person's track through a video. Someone who leaves and comes back makes two.")
    _next_steps(collection_id, name)
    left, right = st.columns(2, border=True)
    with left:
        _shares("Share confirmed, by confidence", figures.by_confidence)
    with right:
        _shares("Share confirmed, by size", figures.by_size)
    suggestion = suggest(store(), collection_id)
    *left_over, last = st.columns(2 if suggestion or for_labels else 1, border=True)
    for column in left_over:
        with column:
            _threshold(suggestion, name)
    with last:
        _missed(collection_id, figures.people is not None, for_labels)
