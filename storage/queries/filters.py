"""Which boxes and frames a view asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Literal

from sqlalchemy import ColumnElement, String, and_, cast, false, func, or_, select, true

from storage.queries.sources import DELETED, members
from storage.schema import boxes, frames, one_of, recordings, runs, sources, verdicts
from storage.schema.footage import TOUCHED
from storage.schema.summaries import clothing

VerdictFilter = Literal["confirmed", "rejected", "unsure", "waiting", "judged", "disputed", "loose"]
Condition = ColumnElement[bool]
IdSpan = tuple[int, int]  # The first and the last.

# In alphabetical order the judged states come first, which the gallery and its index rely on.
BOX_STATES: tuple[VerdictFilter, ...] = ("confirmed", "rejected", "unsure", "waiting")
FRAME_STATES = ("untouched", "partial", "complete")
_TIMES = ("first_day", "last_day", "from_time", "until_time")

# Scores and corners come as 32-bit floats, in which 0.01 is 0.00999999978. A box on a slider's value is inside it.
SCORE_SLACK = 1e-6
SIZE_SLACK = 0.01


def reaches(score: ColumnElement[float], min_score: float) -> Condition:
    return score >= min_score - SCORE_SLACK


def unindexed(condition: Condition) -> Condition:
    """The same condition, in a form that SQLite picks no index by."""
    return condition.is_(true())


@dataclass(frozen=True)
class Filter:
    """Everything is optional, and what is set must all hold. A size is the box's longer side, in pixels.

    With `leads`, a track counts once for each state that its boxes are in. The hours may span midnight.
    """

    collection: int | None = None
    source: int | None = None
    frame_states: tuple[str, ...] = ()
    first_day: date | None = None
    last_day: date | None = None
    verdict: VerdictFilter | None = None
    min_score: float | None = None
    max_score: float | None = None
    min_size: float | None = None
    max_size: float | None = None
    posture: str | None = None
    facing: str | None = None
    reviewer: str | None = None
    model: str | None = None
    from_time: time | None = None
    until_time: time | None = None
    photos_only: bool = False
    leads: bool = False
    # The colours of clothing. Only boxes that `workflows.review.outfits` has described can match.
    upper: str | None = None
    lower: str | None = None
    # Several sources, as those of a timeline.
    sources: tuple[int, ...] = ()

    def on_frames(self) -> list[Condition]:
        return [*self._on_source(frames.c.source_id), *self._within_source()]

    def has_video(self) -> Condition:
        """Whether any recording matches."""
        if self.photos_only:
            return false()
        return select(recordings).where(*self._on_source(recordings.c.source_id)).correlate(None).exists()

    def moment(self) -> "Filter | None":
        """Its days and hours alone, if it has any."""
        times = {name: getattr(self, name) for name in _TIMES}
        return Filter(**times) if any(times.values()) else None

    def _on_source(self, source: ColumnElement[int]) -> list[Condition]:
        conditions: list[Condition] = [
            source.in_(members(self.collection)) if self.collection else source.not_in(DELETED)
        ]
        if self.photos_only and not self.collection:  # Source by source, the frames of video are passed by.
            conditions.append(source.in_(select(sources.c.id).correlate(None)))
        if self.source:
            conditions.append(source == self.source)
        if self.sources:
            conditions.append(one_of(source, self.sources))
        return conditions

    def _within_source(self) -> list[Condition]:
        conditions: list[Condition] = []
        if self.frame_states:
            conditions.append(frames.c.state.in_(self.frame_states))
            if "untouched" not in self.frame_states:
                conditions.append(TOUCHED)  # As the partial index words it.
        if self.first_day:
            conditions.append(frames.c.taken_at >= datetime.combine(self.first_day, time.min))
        if self.last_day:
            conditions.append(frames.c.taken_at <= datetime.combine(self.last_day, time.max))
        if self.from_time or self.until_time:
            first, last = f"{self.from_time or time.min:%H:%M:%S}", f"{self.until_time or time.max:%H:%M:%S}"
            # Both databases write a moment as "YYYY-MM-DD HH:MM:SS".
            clock = func.substr(cast(frames.c.taken_at, String), 12, 8)
            ends = clock >= first, clock <= last
            conditions.append(and_(*ends) if first <= last else or_(*ends))
        if self.photos_only:
            conditions.append(frames.c.time_s.is_(None))
        return conditions

    def on_boxes(self) -> list[Condition]:
        return [*self._on_lead(), *self._on_marks()]

    def on_clothing(self) -> list[Condition]:
        return [
            clothing.c[f"{part}_colour"] == colour for part in ("upper", "lower") if (colour := getattr(self, part))
        ]

    def on_both(self, by_frame: bool = False, spans: Sequence[IdSpan] | None = None) -> list[Condition]:
        """Every condition, for a query over boxes alone. `by_frame` is quicker for reading most boxes of photos.

        `spans` hold all the frames of its days and hours. They make it quicker to find the tracks there.
        """
        moment = self.moment()
        at_moment = [*self._on_marks(), *(moment._in_frames() if moment else [])]
        if not (self.leads and at_moment):
            return self._by_best_index(self.on_boxes(), by_frame)
        # Someone who lay down, or was there at noon, is found whichever box leads their track.
        rest = boxes.c.shown == true(), boxes.c.lead == false(), self._on_state()
        # As one value: for each pair that it does not find, SQLite goes through all the others.
        card = cast(boxes.c.track, String) + boxes.c.state
        in_track: Condition
        if self._on_marks() or not moment:
            in_track = card.in_(select(card).where(*rest, *at_moment).correlate(None))
        elif spans is None:
            in_track = card.in_(select(card).where(*moment._by_best_index(list(rest), True)).correlate(None))
        else:
            in_track = or_(false(), *map(moment._track_passes, spans))
        any_time = replace(self, first_day=None, last_day=None, from_time=None, until_time=None)
        there = and_(*at_moment) | ((boxes.c.track + 0 > 0) & in_track)
        return any_time._by_best_index([*self._on_lead(), unindexed(there)], by_frame)

    def _track_passes(self, span: IdSpan) -> Condition:
        """Whether a box's track has another in its state, on a matching frame of this span."""
        other = boxes.alias()
        frame = select(frames.c.id).where(frames.c.id == other.c.frame_id, unindexed(and_(*self.on_frames())))
        alike = other.c.track == boxes.c.track, other.c.shown == true(), other.c.state == boxes.c.state
        there = unindexed(other.c.lead == false()), other.c.frame_id.between(*span), frame.correlate(other).exists()
        return select(other.c.id).where(*alike, other.c.track.is_not(None), *there).correlate(boxes).exists()

    def _on_lead(self) -> list[Condition]:
        """What a track's lead answers for."""
        lead = boxes.c.lead == true() if self.leads else boxes.c.lead.in_([true(), false()])
        if self.leads and self.source:  # In one photo, a box stands for its person, whichever view of them leads.
            lead |= boxes.c.frame_id.in_(select(frames.c.id).filter_by(source_id=self.source, time_s=None))
        conditions = [boxes.c.shown == true(), lead, self._on_state()]
        # `+ 0` stops SQLite from choosing the size index, then sorting a million rows by score.
        size = boxes.c.size + 0
        for value, low, high, slack in (
            (boxes.c.score, self.min_score, self.max_score, SCORE_SLACK),
            (size, self.min_size, self.max_size, SIZE_SLACK),
        ):
            if low:
                conditions.append(value >= low - slack)
            if high is not None:
                conditions.append(value <= high + slack)
        if worn := self.on_clothing():
            cards, tracks = (select(column).where(*worn).correlate(None) for column in clothing.c["box_id", "track"])
            is_card = (boxes.c.id + 0).in_(cards)
            conditions.append(is_card if self.leads else is_card | (boxes.c.track + 0).in_(tracks))
        if self.model:
            conditions.append(boxes.c.run_id.in_(select(runs.c.id).filter_by(model_name=self.model)))
        return conditions

    def _on_marks(self) -> list[Condition]:
        """What may hold for only some of a track's boxes."""
        conditions = [boxes.c[name] == value for name in ("posture", "facing") if (value := getattr(self, name))]
        if self.verdict in ("disputed", "loose"):
            conditions.append(boxes.c[self.verdict] == true())
        if self.reviewer:
            conditions.append((boxes.c.id + 0).in_(select(verdicts.c.box_id).filter_by(reviewer=self.reviewer)))
        return conditions

    def _in_listed_frames(self) -> list[Condition]:
        on_frames = self.on_frames()
        narrowed = self.collection or len(on_frames) > 1
        return [(boxes.c.frame_id + 0).in_(select(frames.c.id).where(*on_frames))] if narrowed else []

    def _in_frames(self) -> list[Condition]:
        """Photos are few beside their boxes, and are listed. A week of video has millions of frames, to look up."""
        if not (listed := self._in_listed_frames()) or self.photos_only:
            return listed
        (in_photos,) = replace(self, photos_only=True)._in_listed_frames()
        own = select(frames.c.id).where(frames.c.id == boxes.c.frame_id, unindexed(and_(*self.on_frames())))
        return [in_photos | (self.has_video() & own.correlate(boxes).exists())]

    def _by_best_index(self, on_boxes: list[Condition], by_frame: bool) -> list[Condition]:
        """One source's boxes are best found by frame. More are best met while walking an index that is in order."""
        if self.source or by_frame:
            own = boxes.c.frame_id.in_(select(frames.c.id).where(*self.on_frames()))
            return [own, unindexed(and_(*on_boxes))] if self.source else [own, *on_boxes]
        undeleted = (boxes.c.frame_id + 0).not_in(select(frames.c.id).where(frames.c.source_id.in_(DELETED)))
        return [*on_boxes, *(self._in_frames() or [undeleted])]

    def _on_state(self) -> Condition:
        if self.verdict in BOX_STATES:
            return boxes.c.state == self.verdict
        # Naming the states lets an index jump to the score range within each.
        return boxes.c.state.in_(BOX_STATES[:-1] if self.verdict or self.reviewer else BOX_STATES)
