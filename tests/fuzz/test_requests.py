import json
import uuid

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from tests.fuzz import mutation
from tests.support.fixtures import record, seed
from web import context
from web.routes.table import routes

FILTER = {"collection": 1, "min_score": 0.1, "max_size": 50, "first_day": "2026-05-03", "from_time": "00:01"}
SPAN = {"span": {"collection": 1, "recording": 2, "min_score": 0.1, "from_s": 0, "to_s": 3}}
STEPS = [
    {"kind": "move", "frame": 1, "box": 1, "xyxy": [9, 9, 16, 24]},
    {"kind": "posture", "frame": 1, "box": 1, "value": "lying"},
    {"kind": "confirm", "frame": 2, "box": 2, "whole": True, "other": 3},
]
BODIES = {
    "submit": {"actions": [{"reviewer": "ann", "steps": STEPS, "undoes": None}]},
    "next_crops": {"filter": FILTER | {"reviewer": "ann", "model": "made-up"}, "order": "confidence", "skip": [2]},
    "frames": {"filter": FILTER | {"frame_states": ["partial"], "source": 1}, "purpose": "browse"},
    "gallery": {"filter": FILTER | {"last_day": "2026-05-04", "verdict": "waiting"}, "show": "People", "page": 0},
    "same_person": {"collection": 1, "made": True, "skip": 0},
    "review_outlook": {"filter": FILTER},
    "fit_box": {"collection": 1, "frame": 1, "xy": [12, 15]},
    **{name: {"id": 1} for name in ("slider_start", "frame", "history", "spot_state")},
    **{name: {"collection": 1} for name in ("tally", "timeline_list", "audit_summary", "next_suspects")},
    "timeline_start": {"collection": 1, "recording": 2},
    "timeline": SPAN | {"view": [0, 3]},
    "frame_beside": SPAN | {"way": 1},
    "to_complete": SPAN,
    "start_clip": SPAN,
    "event_page": SPAN | {"page": 0},
    **{
        f"{change}_zone": {"camera": 1, "zone": {"name": "a", "watched": False, "points": [[0, 0], [1, 0], [1, 1]]}}
        for change in ("add", "change", "delete")
    },
    "ground_map": {"collection": 1, "min_score": 0.1},
    "map_cards": {"boxes": [1, 2]},
    "live_people": {"camera": 1, "min_score": 0.1, "min_size": 2},
    "open_job": {"collection": "A", "detail": "640", "bytes": 1, "sampling": {"rate": 2, "start_s": 0, "end_s": 9}},
    "open_dataset": {"bytes": 1},
}


@pytest.fixture
def client(store, weights_folder, monkeypatch):
    """The routes alone, as they are reached where nobody needs to sign in."""
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    seed(store, [(10, 10, 16, 24, 0.5)])
    record(store, {1: lambda number: (10 + number, 10, 20 + number, 30, 0.8)}, count=4)
    app = Starlette(routes=routes())
    context.store.cache_clear()

    async def unguarded(scope, receive, send):
        await app(scope | {"user": None}, receive, send)

    with TestClient(unguarded, base_url="http://localhost/tinyspot") as opened:
        yield opened
    context.store.cache_clear()


def test_requests(fuzz, client, store):
    def send(name, body):
        answer = client.post(name, content=json.dumps(body))
        assert answer.status_code == 200 or (answer.status_code in (400, 404) and answer.json()["error"]), (name, body)
        return answer

    def sound(name):
        if name != "submit":
            return BODIES[name]
        return {"store": store.id, "actions": [BODIES[name]["actions"][0] | {"id": uuid.uuid4().hex}]}

    assert {name: answer.text for name in BODIES if (answer := send(name, sound(name))).status_code != 200} == {}

    def attempt(rng):
        name = rng.choice(list(BODIES))
        send(name, mutation.of_json(rng, sound(name)))

    fuzz(attempt, 200)
