"""Who was present along a timeline, from the stored summaries of its periods. What is missing is worked out."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from storage.errors import DiskTrouble
from storage.queries import summaries
from storage.queries.filters import SCORE_SLACK
from storage.queries.summaries import PERIOD_S, Period
from storage.queries.video import recordings
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.video import zones
from workflows.video.spells import FOOTFALL, PROGRESS, SPELL, WAITING, Summariser, Summary, Table

PATIENCE_S = 0.4  # How long a page waits for missing summaries, before it shows what there is and asks again.
PERIODS_AT_ONCE = 100


@dataclass(frozen=True)
class Occupancy:
    """Times are places on the timeline. `recording` is each spell's index among the recordings.

    `cells` are the footfalls, and `cell_spell` their spells. `share` is how much of the timeline all this covers.
    """

    spells: Table
    recording: NDArray[np.intp]
    cells: NDArray[np.uint16]
    cell_spell: NDArray[np.intp]
    progress: Table
    share: float


def load(
    store: Store, within: Sequence[RecordingRow], offsets_s: Sequence[float], min_score: float, hurry: bool = False
) -> Occupancy:
    """An unjudged person counts if any of their sightings reaches `min_score`. In a `hurry`, some may be missing."""
    wanted, found = _summaries(store, within, PATIENCE_S if hurry else np.inf)
    index_of = {recording.id: index for index, recording in enumerate(within)}
    periods = [period for period in wanted if period in found]
    parts = [Summary.from_bytes(found[period]) for period in periods]
    holder = np.array([index_of[source_id] for source_id, _ in periods], np.intp)

    def joined(column: int, kind: np.dtype[np.void]) -> tuple[Table, NDArray[np.intp]]:
        """As bytes, which is many times quicker than joining record arrays."""
        table = np.frombuffer(
            bytearray().join(part[column].data.cast("B") for part in parts if len(part[column])), kind
        )
        return table, np.repeat(np.arange(len(parts)), np.array([len(part[column]) for part in parts], np.intp))

    (spells, part_of), (footfalls, cell_part), (progress, mark_part) = map(
        joined, range(3), (SPELL, FOOTFALL, PROGRESS)
    )
    is_waiting = spells["state"] == WAITING
    likely = spells["track"][is_waiting & (spells["score"] >= min_score - SCORE_SLACK)]
    counts = ~is_waiting | np.isin(spells["track"], likely)
    cell_spell = footfalls["spell"] + part_of.searchsorted(np.arange(len(parts)))[cell_part]
    trodden, spells, recording = counts[cell_spell], spells[counts], holder[part_of[counts]]
    for name in ("from_s", "to_s", "until_s"):
        spells[name] += np.take(offsets_s, recording)
    progress["time_s"] += np.take(offsets_s, holder[mark_part])
    renumbered = (counts.cumsum() - 1)[cell_spell[trodden]]
    progress = progress[progress["time_s"].argsort(kind="stable")]
    return Occupancy(spells, recording, footfalls["cell"][trodden], renumbered, progress, len(periods) / len(wanted))


def catch_up(store: Store) -> None:
    """A moment's work for an idle worker, so that a page finds it done."""
    with store.db.read() as db:
        due = [recordings.get(db, source_id) for source_id in summaries.lacking(db, PERIODS_AT_ONCE)]
    if due:
        _summaries(store, due, PATIENCE_S)


def _summaries(
    store: Store, within: Sequence[RecordingRow], patience_s: float
) -> tuple[list[Period], dict[Period, bytes]]:
    """Every period of these recordings, and the summaries that there were or that there was time for."""
    wanted = [(each.id, period) for each in within for period in range(int(each.duration_s // PERIOD_S) + 1)]
    by_id, deadline = {each.id: each for each in within}, time.monotonic() + patience_s
    with store.db.read() as db:
        found = dict(summaries.stored(db, by_id))
    missing = [period for period in wanted if period not in found]
    while missing:
        batch, reserved, made = missing[:PERIODS_AT_ONCE], {}, {}
        with suppress(DiskTrouble), store.db.write() as db:
            reserved = summaries.reserve(db, batch)
        with store.db.read() as db:
            drawn, summarisers = cache(partial(zones.of_camera, db)), {}
            for source_id, period in batch:
                if source_id not in summarisers:
                    summarisers[source_id] = Summariser(db, by_id[source_id], drawn(by_id[source_id].camera_id))
                made[source_id, period] = summarisers[source_id].summary(period).to_bytes()
                if time.monotonic() > deadline:
                    break
        found |= made
        del missing[: len(made)]
        # Where nothing can be stored, asking again would get no further.
        with suppress(DiskTrouble):
            with store.db.write() as db:
                summaries.fill(db, {reserved[period]: made[period] for period in made.keys() & reserved.keys()})
            if reserved and time.monotonic() > deadline:
                break
    return wanted, found
