"""A row fits any protocol as far as mypy can tell, so each is held against what its query gives."""

from typing import get_type_hints

from pydantic import TypeAdapter

from storage.queries import accounts, backlog, ground, jobs, models, sources, tasks
from storage.queries.boxes import browse, proposals, tracks, verdicts
from storage.queries.filters import Filter
from storage.queries.labels import exported, imported
from storage.queries.video import presence, recordings, reruns, stretches, zones
from storage.schema import rows
from tests.support.fixtures import act, record


def test_rows_have_the_fields_and_types_that_are_declared(store):
    video = record(store, {1: lambda number: (10, 10, 30, 60, 0.9)}, count=2)
    source, frame, box_id = video.source, video.frames[0], video.tracks[1][0]
    act(store, "confirm", frame, box_id)
    act(store, "move", frame, box_id, xyxy=(12, 10, 32, 60))
    act(store, "complete", frame)
    with store.db.write() as db:
        accounts.add(db, "ann", "admin", "hash")
        job = jobs.create(db, collection_id=video.collection, model_name="a", model_path="a.pt", detail="auto")
        jobs.add_recordings(db, job, [("gate.mp4", source)])
        task = tasks.create(db, kind="export", title="Export", asked={})
        (box,) = browse.boxes_by_id(db, [box_id])
        found = {
            rows.SourceRow: sources.list_sources(db, None),
            rows.RecordingRow: recordings.listed(db, None),
            rows.FrameRow: [sources.frame(db, frame)],
            rows.VideoFrameRow: recordings.frames_between(db, source),
            rows.FrameTimeRow: backlog.next_frames(db),
            rows.BoxPlaceRow: tracks.members(db, box.track),
            rows.BoxRow: browse.boxes_in_frame(db, frame),
            rows.FootageBoxRow: [box],
            rows.VerdictRow: verdicts.history(db, box_id)[1:],
            rows.StretchRow: stretches.of_source(db, source),
            rows.JobRow: [jobs.get(db, job)],
            rows.JobFileRow: jobs.files(db, job, "waiting"),
            rows.TaskRow: [tasks.get(db, task)],
            rows.ModelRow: [models.add(db, "beach", "hash", None)],
            accounts.AccountRow: accounts.listed(db),
            exported.ExportFrameRow: exported.finished_frames(db, Filter()),
            ground.MapBoxRow: ground.by_id(db, ground.people(db, Filter(), ["confirmed"])),
            imported.RunBoxRow: imported.boxes_of(db, frame),
            presence.TimedBoxRow: presence.people(db, source, 0, 9, 0),
            proposals.OriginBoxRow: proposals.of_frames(db, [frame]),
            proposals.ProposalRow: proposals.of_run(db, frame, box.run_id),
            reruns.RerunBoxRow: reruns.boxes_between(db, source, 0, 9),
            tracks.PreviewBoxRow: tracks.for_preview(db, box, 1)[0],
            zones.ZoneBoxRow: zones.boxes_in(db, [frame]),
        }
    for protocol, (row, *_) in found.items():
        for name, hint in get_type_hints(protocol).items():
            TypeAdapter(hint).validate_python(getattr(row, name), strict=True)
