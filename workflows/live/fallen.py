"""Alerts on people who are down, anywhere in the view that is not left out."""

from collections.abc import Sequence

from detector.people import People
from workflows.live.cap import LIKELY_SCORE
from workflows.live.crowd import Person, ZoneEntry

# One small person's readings often disagree, so whoever may be lying is read this often, for the start of their rest.
READ_EVERY_S, READ_CLOSELY_S = 0.5, 12.0
SQUAT = 0.7  # Width over height.


def may_be_lying(at: float, person: Person, score: float = 0) -> bool:
    if not (rest := person.lying.rest) or person.lying.is_down or at - rest.from_s > READ_CLOSELY_S:
        return False
    x1, y1, x2, y2 = rest.box
    is_squat = x2 - x1 >= SQUAT * (y2 - y1) and score >= LIKELY_SCORE
    return rest.to_s > rest.from_s and rest.upright <= rest.lying + 1 and (rest.lying > 0 or is_squat)


def alerts(at: float, present: Sequence[Person], people: People) -> list[ZoneEntry]:
    """One for each time that someone goes down. Its score is their best, as someone lying scores low."""
    raised = []
    for person, xyxy, score, size in zip(
        present, people.xyxy.tolist(), people.score.tolist(), people.size.tolist(), strict=True
    ):
        score = 1 if person.state == "confirmed" else score
        person.lying.see(at, xyxy, score, person.reading[0] if person.read_at == at else None)
        if person.lying.is_up_again(at):
            person.down = None
        elif person.lying.is_down and not person.down:
            person.down = ZoneEntry("", at, person.stored_score, text="someone is down", raised_at=at, down=True)
            raised.append(person.down)
        if person.down:
            person.down.score, person.down.size = max(person.down.score, score), max(person.down.size, size)
    return raised
