"""Running and recent jobs. They are read from the database, so a reload changes nothing."""

import streamlit as st

from web.context import store
from web.who import is_admin
from web.widgets import heading, problem
from workflows.detection import jobs
from workflows.names import counted

SHOWN = 5
REFUSALS_SHOWN = 200
NOTES_SHOWN = 10


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {max(seconds, 1):.0f} s left"


def _job(job: jobs.JobProgress) -> None:
    with st.container(border=True, gap="xsmall", key=f"job-{job.job_id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(job.collection, jobs.summary(job))
            if job.waiting and is_admin():
                st.button("Cancel", f"cancel-{job.job_id}", on_click=jobs.cancel, args=(store(), job.job_id))
            if job.new + job.known:
                st.page_link("pages/review.py", label="Review", query_params={"collection": job.collection})
        if job.waiting:
            done = job.total - job.waiting
            st.progress(job.share, f"{done:,} of {job.total:,} files{_time_left(job.seconds_left)}")
            if job.note:
                st.text(job.note)
        if job.error:
            problem(f"{job.error}\nChoose another model, then add the footage again or use “Run again”.")
        if job.notes:
            st.text(_first(job.notes, NOTES_SHOWN))
        if job.problems:
            problem(_first([f"{name}: {cause}" for name, cause in job.problems], REFUSALS_SHOWN))


def _first(lines: list[str], count: int) -> str:
    more = [f"and {counted(len(lines) - count, 'other file')}"] if len(lines) > count else []
    return "\n".join(lines[:count] + more)


@st.fragment(run_every=1)
def recent_jobs() -> None:
    for job in jobs.recent(store(), SHOWN):
        _job(job)
