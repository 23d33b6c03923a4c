"""Alerts on people who are down, anywhere in the view that is not left out."""

from collections.abc import Sequence

from detector.people import People
from workflows.live.crowd import Person, ZoneEntry

READ_EVERY_S = 0.5  # While it is in doubt, as one small person's readings often disagree.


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
