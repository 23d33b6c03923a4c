"""Turn a camera's status reports into a line for each change, for the terminal and for notifications."""

from typing import Literal, NamedTuple

from workflows.review.views import JsonObject


class Item(NamedTuple):
    """`down` is the alert on someone who is down, and `working` follows the start or an alarm."""

    kind: Literal["alert", "down", "alarm", "working"]
    text: str


class News:
    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self._state: Item | None = None
        self._told: set[int] = set()

    def since_last(self, status: JsonObject) -> list[Item]:
        state = None
        if status["alarm"]:
            state = Item("alarm", f"ALARM: {status['alarm']}")
        elif "size" in status:
            state = Item("working", "Analysing {} x {} with {}".format(*status["size"], status["model"]))
        items = [state] if state and state != self._state else []
        entries = [entry for entry in status["entries"] if entry["score"] >= self._confidence]
        items += [
            Item("down" if entry["down"] else "alert", f"ALERT: {entry['text']} ({entry['score']:.2f})")
            for entry in entries
            if entry["serial"] not in self._told
        ]
        self._state, self._told = state, {entry["serial"] for entry in entries}
        return items
