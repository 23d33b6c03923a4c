"""Put boxes in a track that a reviewer has worked on, as if they had been in it all along."""

from collections.abc import Sequence

from sqlalchemy import Connection

from storage.queries.boxes import replay, verdicts
from storage.queries.video import reruns
from storage.queries.video.reruns import RerunBoxRow

# A box, the box of the track that it follows, and whether in its verdict too.
Move = tuple[RerunBoxRow, RerunBoxRow, bool]


def move(db: Connection, moves: Sequence[Move]) -> None:
    """Each box takes its anchor's part in splits, joins and verdicts on the whole track, with their undos."""
    histories = verdicts.histories(db, {anchor.id for _, anchor, _ in moves if anchor.touched})
    carried, copies = [], []
    for box, anchor, with_verdict in moves:
        past = histories[anchor.id]
        if box.touched or not box.shown:
            carried.append((box, anchor.track))
            continue
        carried.append((box, anchor.first_track or past[0].track))
        whole = [entry for entry in past if entry.track and entry.kind not in verdicts.ANSWERS]
        actions = {entry.action_id for entry in whole}
        for entry in past:
            if entry.kind == "undo" and entry.value in actions:
                actions.add(entry.action_id)
        shared = [entry for entry in past if entry in whole or (entry.kind == "undo" and entry.action_id in actions)]
        # A verdict on the anchor's frame alone stays there, and so does the one that it overrode.
        if not with_verdict or replay.box_after({"state": "waiting"}, shared)["state"] != anchor.state:
            is_moved = any(entry.kind == "track" for entry in shared)
            shared = [entry for entry in shared if is_moved and entry.kind in ("track", "undo")]
        copies += [(entry, box) for entry in shared]
    reruns.carry(db, carried)
    verdicts.copy(db, copies)
