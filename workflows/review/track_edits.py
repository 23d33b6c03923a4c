"""What one step on a track means for each of its boxes. Every box gets an entry, so undo and history need no more."""

import secrets
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection

from base.errors import BadRequest
from detector.boxes import area, intersection
from storage.queries.boxes import browse, replay, tracks, verdicts
from storage.queries.boxes.verdicts import ANSWERS, OPINIONS, VerdictEntry
from storage.queries.video import recordings
from storage.schema import corners_of
from storage.schema.rows import BoxPlaceRow, FootageBoxRow

EDITS = ("split", "join", "interpolate", *ANSWERS)
SAME_PLACE_SHARE = 0.2  # Of the smaller box.
_OPINION_OF = {"confirmed": "confirm", "rejected": "reject", "unsure": "unsure"}


def expand(db: Connection, entry: VerdictEntry, other_id: int | None) -> list[VerdictEntry]:
    found = {row.id: row for row in browse.boxes_by_id(db, [entry.box_id or 0, other_id or 0]) if row.track}
    box, other = found.get(entry.box_id or 0), found.get(other_id or 0)
    if entry.kind not in EDITS:
        return _verdict(db, entry, box) if box and entry.kind in (*OPINIONS, "loose") else [entry]
    if not box:
        raise BadRequest("That box is in no track.")
    if entry.kind == "split":
        return _split(db, box)
    if not other or other.id == box.id or not (box.shown and other.shown):
        raise BadRequest("Mark a box of the same person in another frame first.")
    if entry.kind in ANSWERS:
        return _answer(db, entry.kind, box, other)
    return _join(db, box, other) if entry.kind == "join" else _interpolate(db, box, other)


def _for_each(kind: str, members: Iterable[BoxPlaceRow], track: int) -> list[VerdictEntry]:
    return [VerdictEntry(kind, member.frame_id, member.id, track=track) for member in members]


def _covered(db: Connection, opinion: str, track: int, state: str) -> list[BoxPlaceRow]:
    """A person has one box a frame, so their parts stay unjudged. The parts of what is nobody are nobody too."""
    members = tracks.members(db, track)
    alike = [member for member in members if member.state == state and not member.part]
    if opinion != "reject":
        best = {member.frame_id: member.id for member in sorted(alike, key=lambda member: member.score)}
        return [member for member in alike if best[member.frame_id] == member.id]
    frame_ids = {member.frame_id for member in alike}
    return alike + [member for member in members if member.part and member.frame_id in frame_ids]


def _is_part(db: Connection, box: FootageBoxRow) -> bool:
    """Only unjudged parts are marked. One that was rejected with its track still has a better box beside it."""
    if box.state != "rejected":
        return box.part
    beside = (member for member in tracks.members(db, box.track) if member.frame_id == box.frame_id)
    return any(each.state != "rejected" or (each.score, -each.id) > (box.score, -box.id) for each in beside)


def _piece_of(db: Connection, part: FootageBoxRow) -> list[BoxPlaceRow]:
    ids = {part.id, *tracks.brought_with(db, part)}
    return [member for member in tracks.members(db, part.track) if member.id in ids]


def _verdict_on_part(db: Connection, entry: VerdictEntry, opinion: str, part: FootageBoxRow) -> list[VerdictEntry]:
    """It says nothing of the track's person. A part that is a person is someone else, and gets a track of its own."""
    if opinion != "confirm":
        return [entry]
    piece, track = _piece_of(db, part), tracks.new_id(db)
    return [*_for_each("track", piece, track), *_for_each("confirm", piece, track), *[entry] * (entry.kind == "loose")]


def _answer(db: Connection, kind: str, box: FootageBoxRow, other: FootageBoxRow) -> list[VerdictEntry]:
    """Both tracks then count as worked on, so that no later run joins or parts them again."""
    entries, track = [], box.track
    if kind == "same" and box.track != other.track:
        entries, track = _join(db, box, other), other.track
    elif kind == "apart" and box.track == other.track:
        track = (entries := _split_at(db, box))[0].track
    pairs = (box, other, track), (other, box, other.track)
    return entries + [VerdictEntry(kind, one.frame_id, one.id, value=str(two.id), track=key) for one, two, key in pairs]


def _verdict(db: Connection, entry: VerdictEntry, box: FootageBoxRow) -> list[VerdictEntry]:
    """A box that is off says nothing about the track's other boxes, except that they are a person."""
    kind = "confirm" if entry.kind == "loose" else entry.kind
    if box.shown and _is_part(db, box):
        return _verdict_on_part(db, entry, kind, box)
    covered = _covered(db, kind, box.track, box.state)
    entries = _for_each(kind, covered, box.track)
    if box.state == "rejected" and kind != "reject":
        entries += _parts_again(db, box.track, covered)
    return [*entries, entry] if entry.kind == "loose" or not box.shown else entries


def _parts_again(db: Connection, track: int, covered: Iterable[BoxPlaceRow]) -> list[VerdictEntry]:
    """Parts that were rejected only with their track are unjudged again, or they would count as a false alarm."""
    others = {member.id for member in tracks.members(db, track, "rejected")} - {member.id for member in covered}
    entries = []
    for history in verdicts.histories(db, others).values():
        standing = replay.standing(history)
        # By action, since undoing a join's rejection would undo the join too.
        judging = {entry.action_id for entry in standing if entry.kind in replay.STATE_AFTER}
        undone = [entry for entry in standing if entry.action_id in judging]
        if all(entry.kind == "reject" and entry.track for entry in undone):
            entries += verdicts.withdrawal(undone)
    return entries


def _split(db: Connection, box: FootageBoxRow) -> list[VerdictEntry]:
    """This box and the later ones become a track of their own, and keep their verdicts.

    Of a person's views in overlapping photos, only this one leaves. A part takes only its own piece along.
    """
    if box.kind == "photo" and box.carried_track:
        return [VerdictEntry("track", box.frame_id, box.id, track=tracks.new_id(db))]
    return _for_each("track", _piece_of(db, box), tracks.new_id(db)) if box.part else _split_at(db, box)


def _split_at(db: Connection, box: FootageBoxRow) -> list[VerdictEntry]:
    members = tracks.members(db, box.track)
    ids = [member.frame_id for member in members]
    if box.frame_id not in ids or box.frame_id == ids[0]:
        raise BadRequest("The track starts at that box, so there is nothing to split off.")
    return _for_each("track", members[ids.index(box.frame_id) :], tracks.new_id(db))


def _join(db: Connection, box: FootageBoxRow, other: FootageBoxRow) -> list[VerdictEntry]:
    """They are one person, so a verdict on either part covers what is unjudged in the other."""
    if box.track == other.track:
        raise BadRequest("Those boxes are in one track already.")
    entries = _for_each("track", tracks.members(db, box.track), other.track)
    for judged, rest in ((box, other), (other, box)):
        if opinion := _OPINION_OF.get(judged.state):
            entries += _for_each(opinion, _covered(db, opinion, rest.track, "waiting"), other.track)
    return entries + _doubles(db, box.track, other.track)


def _doubles(db: Connection, moving: int, staying: int) -> list[VerdictEntry]:
    """A person has one box a frame. Where two tracks share a frame, one box is a repeat, or they are two people."""
    theirs, ours = (
        {each.frame_id: each for each in tracks.members(db, track) if each.state != "rejected" and not each.part}
        for track in (staying, moving)
    )
    shared = [each for each in ours.values() if each.frame_id in theirs]
    pairs = (np.array([corners_of(each), corners_of(theirs[each.frame_id])]) for each in shared)
    if any(intersection(*pair) < SAME_PLACE_SHARE * area(pair).min() for pair in pairs):
        raise BadRequest("Those tracks are in two places at once, so they are two people. Split one first.")
    return [VerdictEntry("reject", each.frame_id, each.id) for each in shared]


def _interpolate(db: Connection, box: FootageBoxRow, other: FootageBoxRow) -> list[VerdictEntry]:
    """Draw the person on the analysed frames between the two, in a straight line, wherever the track has no box."""
    if box.source_id != other.source_id or box.time_s == other.time_s:
        raise BadRequest("Filling in needs boxes on two frames of one recording.")
    if "rejected" in (box.state, other.state):
        raise BadRequest("Filling in needs two boxes that are people, and one of these is rejected.")
    first, last = sorted((box, other), key=lambda end: end.time_s)
    members = [member for track in {box.track, other.track} for member in tracks.members(db, track)]
    entries = _for_each("track", tracks.members(db, box.track), other.track) if box.track != other.track else []
    entries += _for_each(
        "confirm", (member for member in members if member.state == "waiting" and not member.part), other.track
    )
    covered = {member.frame_id for member in members if member.state != "rejected"}
    start, end = np.array(corners_of(first)), np.array(corners_of(last))
    for frame in recordings.frames_between(db, box.source_id, first.time_s, last.time_s):
        if frame.id not in covered:
            x1, y1, x2, y2 = start + (end - start) * (frame.time_s - first.time_s) / (last.time_s - first.time_s)
            drawn = VerdictEntry(
                "add", frame.id, -secrets.randbits(52) - 1, (x1, y1, x2, y2), "interpolated", other.track
            )
            entries.append(drawn)
    if box.track != other.track:
        entries += _doubles(db, box.track, other.track)
    if not entries:
        raise BadRequest("The track has a box on every frame between those two.")
    return entries
