"""What a page from another address gets from a server that needs no sign-in."""

import json

from tests.support.fixtures import count_verdicts, seed
from tests.support.learning import served
from tests.support.team import without_worker

ATTEMPTS = """async ([url, verdict]) => {
    const ends = (thing, good) => new Promise((done) => {
        thing.addEventListener(good, () => done(true));
        thing.addEventListener("error", () => done(false));
    });
    const picture = `${url}/tinyspot/frames/1/thumbnail`;
    await fetch(`${url}/tinyspot/submit`, { method: "POST", mode: "no-cors", body: verdict }).catch(() => {});
    return {
        read: await fetch(picture).then((answer) => answer.ok, () => false),
        shown: await ends(Object.assign(new Image(), { src: picture }), "load"),
        socket: await ends(new WebSocket(`${url.replace("http", "ws")}/_stcore/stream`), "open"),
    };
}"""


def test_another_site_can_neither_read_nor_change_anything(store, browser, tmp_path):
    photo = seed(store, [(10, 10, 16, 24, 0.5)])
    action = {"id": "a" * 32, "reviewer": "ann", "steps": [{"kind": "confirm", "frame": 1, "box": photo.boxes[0]}]}
    verdict = json.dumps({"store": store.id, "actions": [action]})
    (site := tmp_path / "site").mkdir()
    with without_worker(store) as app, served(site) as (other, _), browser.new_page() as page:
        # The first differs by its port alone. The last is the app's own, and shows that the attempts are sound.
        for address, works in (
            (other, 0),
            (other.replace("127.0.0.1", "localhost"), 0),
            (f"{app.url}/_stcore/health", 1),
        ):
            page.goto(address)
            assert page.evaluate(ATTEMPTS, [app.url, verdict]) == dict.fromkeys(("read", "shown", "socket"), works)
            assert count_verdicts(store) == works
