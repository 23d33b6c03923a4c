"""Where a collection's job leads next, by its purpose and by how far it has come."""

from dataclasses import replace
from typing import NamedTuple

from storage.queries.filters import Filter
from storage.queries.labels import imported
from storage.store import Store
from training.datasets.formats.dialects import format_of
from workflows import library
from workflows.audit import progress
from workflows.exchange import events_export
from workflows.exchange.exporting import LABEL_FORMATS, Export
from workflows.review import outlook, views

AUDITED = ("outdated", "ready")


class Step(NamedTuple):
    page: str
    label: str


def of(store: Store, collection_id: int) -> list[Step]:
    """Those that apply, the most pressing first."""
    counts = views.tally(store, collection_id)
    if counts["purpose"] == "labels":
        stage = progress.stage(store, collection_id)
        audit = progress.summary(store, collection_id) if stage == "ready" else None
        steps: dict[Step, object] = {
            Step("audit", "Audit the labels"): stage in ("not run", "outdated"),
            Step("audit", "Check the suspects"): audit and any(kind.open for kind in audit.kinds),
            Step("export", "Export the corrected labels"): stage == "ready",
            Step("review", "Complete more frames"): counts["complete"] < counts["frames"],
            Step("export", "Export the labels"): counts["complete"] and stage != "ready",
            Step("train", "Train a model"): counts["complete"],
        }
    else:
        steps = {
            Step("review", "Review the finds"): outlook.of(store, Filter(collection_id)).go_on,
            Step("map", "See the map"): counts["placed"],
            Step("events", "See the events"): counts["photos"] < counts["frames"],
            Step("gallery", "See the people"): counts["confirmed"],
            Step("export", "Export the results"): counts["confirmed"],
        }
    return [step for step, applies in steps.items() if applies]


def first_export(store: Store, wanted: Filter) -> Export:
    """What the Export page opens on. An audited set goes out as it came in, where that format can be written."""
    is_audited = bool(wanted.collection and progress.stage(store, wanted.collection) in AUDITED)
    if library.purpose(store, wanted.collection) == "people":
        counts = views.tally(store, wanted.collection)
        is_video = counts["frames"] and not counts["photos"] and events_export.fits(wanted)
        return Export("events" if is_video else "report", replace(wanted, leads=True), is_audited)
    with store.db.read() as db:
        came_as = [format_of(each.format) for each in imported.sets_of(db, wanted.collection)]
    return Export(came_as[-1] if is_audited and came_as[-1] in LABEL_FORMATS else "coco", wanted, is_audited)
