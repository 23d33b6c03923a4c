"""The question "same person?": about links that were in doubt and, for whoever wants to check, those that were made."""

from collections.abc import Sequence

from sqlalchemy import Connection

from storage.queries.boxes import browse, replay, verdicts
from storage.queries.video import joins
from storage.queries.video.joins import LinkRow
from storage.store import Store
from storage.unchanged import while_unchanged
from workflows.review import views
from workflows.review.views import JsonObject


@while_unchanged
def tally(store: Store, collection_id: int | None, min_score: float) -> JsonObject:
    with store.db.read() as db:
        doubts, _ = unanswered(db, collection_id, min_score, only_doubts=True)
        return {"doubts": len(doubts), "linked": bool(doubts or unanswered(db, collection_id, min_score)[1])}


def question(store: Store, collection_id: int | None, min_score: float, of_made: bool, skip: int) -> JsonObject:
    """The next `pair` of cards, if any is left after `skip`, and how many of each kind there are."""
    with store.db.read() as db:
        doubts, made = unanswered(db, collection_id, min_score)
    links = (made if of_made else doubts)[skip:]
    pair = views.link_cards(store, links[0].earlier_id, links[0].later_id) if links else None
    return {"doubts": len(doubts), "made": len(made), "pair": pair}


def unanswered(
    db: Connection, collection_id: int | None, min_score: float, only_doubts: bool = False
) -> tuple[list[LinkRow], list[LinkRow]]:
    """Those in doubt, one for a pair of tracks and the likeliest first; and those made, the least likely first."""
    links = joins.links(db, collection_id, min_score, only_doubts)
    answered = _answers(db, links)
    track_of = {box.id: box.track for box in browse.boxes_by_id(db, [each for pair in answered for each in pair])}
    settled = {frozenset(map(track_of.get, pair)) for pair in answered}
    doubts, made = [], {}
    for link in links:
        if link.earlier_track == link.later_track:
            made[link.later_id] = link
        elif (pair := frozenset((link.earlier_track, link.later_track))) not in settled:
            settled.add(pair)
            doubts.append(link)
    checked = {box_id for box_id, _ in answered}
    return doubts, [link for link in reversed(made.values()) if link.later_id not in checked]


def _answers(db: Connection, links: Sequence[LinkRow]) -> list[tuple[int, int]]:
    """The two boxes of each answer that stands."""
    histories = verdicts.histories(db, {link.later_id for link in links})
    standing = (entry for history in histories.values() for entry in replay.standing(history))
    return [(entry.box_id or 0, int(entry.value)) for entry in standing if entry.kind in verdicts.ANSWERS]
