"""The tables. Boxes are xyxy in pixels of the upright, full-size picture; `*_at` is UTC, except `taken_at`."""

from storage.schema import accounts, audit, backlog, ground, labels, live, models, summaries  # noqa: F401  (They complete `metadata`.)
from storage.schema.base import CORNERS, metadata, now, one_of
from storage.schema.findings import (
    analyses,
    boxes,
    proposals,
    runs,
    spot_cells,
    spot_checks,
    stretches,
    tracks,
    verdicts,
)
from storage.schema.footage import (
    cameras,
    captures,
    collections,
    frames,
    memberships,
    recordings,
    settings,
    source_names,
    sources,
    zones,
)
from storage.schema.rows import Corners, corners_of
from storage.schema.work import job_files, jobs, sidecars, tasks

__all__ = [
    "CORNERS",
    "Corners",
    "analyses",
    "boxes",
    "cameras",
    "captures",
    "collections",
    "corners_of",
    "frames",
    "job_files",
    "jobs",
    "memberships",
    "metadata",
    "now",
    "one_of",
    "proposals",
    "recordings",
    "runs",
    "settings",
    "sidecars",
    "source_names",
    "sources",
    "spot_cells",
    "spot_checks",
    "stretches",
    "tasks",
    "tracks",
    "verdicts",
    "zones",
]
