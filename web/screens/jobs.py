"""Running and recent jobs. They are read from the database, so a reload changes nothing."""

from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from storage.errors import NotFound
from web import confirm
from web.context import STATIC, store
from web.screens import found
from web.who import is_admin
from web.widgets import heading, problem
from workflows import confidence
from workflows.detection import jobs, outcomes
from workflows.names import counted

SHOWN = 5
REFUSALS_SHOWN = 200
NOTES_SHOWN = 10
FEATURED = "job"

# By job and its number of files. Counting takes too long for each refresh, so it is done once a run of the page.
Counted = dict[tuple[int, int], outcomes.Found]


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {max(seconds, 1):.0f} s left"


def _found(job: jobs.JobProgress, counts: Counted) -> outcomes.Found | None:
    if job.waiting or not job.new + job.known:
        return None
    if (key := (job.job_id, job.total)) not in counts:
        counts[key] = outcomes.found_by(store(), job.job_id, confidence.for_counting(store(), job.collection_id))
    return counts[key] if counts[key].photos + counts[key].videos else None


def _job(job: jobs.JobProgress, counts: Counted, large: bool = False) -> None:
    result = _found(job, counts)
    with st.container(border=True, gap="xsmall", key=f"job-{job.job_id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(
                f"{job.collection}: {found.headline(result)}" if result else job.collection,
                jobs.summary(job, with_engine=False),
            )
            if job.waiting and is_admin():
                loss = "What is finished stays. The other files would have to be added again."
                stop = partial(jobs.cancel, store(), job.job_id)
                question = confirm.Question("Stop finding people", job.collection, loss, stop)
                confirm.button("Cancel", f"cancel-{job.job_id}", question)
            if job.new + job.known:
                st.page_link("pages/review.py", label="Review", query_params={"collection": job.collection})
        if job.waiting:
            done = job.total - job.waiting
            st.progress(job.share, f"{done:,} of {job.total:,} files{_time_left(job.seconds_left)}")
            if job.note:
                st.text(job.note)
        if result:
            found.show(result, job.collection, large)
        if job.error:
            problem(f"{job.error}\nChoose another model, then add the footage again or use “Run again”.")
        if job.notes:
            st.text(_first(job.notes, NOTES_SHOWN))
        if job.problems:
            problem(_first([f"{name}: {cause}" for name, cause in job.problems], REFUSALS_SHOWN))


def _first(lines: list[str], count: int) -> str:
    more = [f"and {counted(len(lines) - count, 'other file')}"] if len(lines) > count else []
    return "\n".join(lines[:count] + more)


def feature(job_id: int) -> None:
    """Run the page again with this job large, at its top."""
    st.query_params[FEATURED] = str(job_id)
    st.rerun()


@st.fragment(run_every=1)
def _featured(job_id: int, counts: Counted) -> None:
    with suppress(NotFound):
        _job(jobs.progress(store(), job_id), counts, large=True)


@st.fragment(run_every=1)
def _recent(but: int | None, counts: Counted) -> None:
    with suppress(NotFound):  # A collection was deleted meanwhile.
        for job in jobs.recent(store(), SHOWN):
            if job.job_id != but:
                _job(job, counts)


def show(top: DeltaGenerator) -> None:
    st.html(STATIC / "add/jobs.css")
    asked = st.query_params.get(FEATURED, "")
    if featured := int(asked) if asked.isdecimal() and len(asked) < 10 else None:
        with top:
            _featured(featured, {})
    _recent(featured, {})
