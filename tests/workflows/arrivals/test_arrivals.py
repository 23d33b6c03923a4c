import json
import shutil
import signal
from importlib.metadata import distribution

import pytest
from PIL import Image

from tests.support.fixtures import eventually
from tests.support.footage import numbered, write_video
from workflows import library
from workflows.arrivals.adding import Adder
from workflows.arrivals.folders import LONG_WAIT_S, SHORT_WAIT_S, Arrival, Folders, version_of
from workflows.arrivals.whole import ends_properly
from workflows.backup import checking


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.mp4", "fast.mp4", "a.mkv", "a.avi"])
def test_a_whole_file_ends_properly_and_a_part_of_one_does_not(tmp_path, name):
    if (file := tmp_path / name).suffix in (".jpg", ".png", ".webp"):
        Image.fromarray(numbered(0)).save(file)
    else:
        write_video(file, map(numbered, range(3)), muxing={"movflags": "faststart"} if "fast" in name else None)
    assert ends_properly(file)
    content = file.read_bytes()
    for size in (0, 32, len(content) // 2, len(content) - 1):
        file.write_bytes(content[:size])
        assert not ends_properly(file)


def test_a_file_comes_once_when_it_is_still_and_closed(tmp_path):
    (card := tmp_path / "card").mkdir()
    now = [0]
    folders = Folders([card], tmp_path / "data", lambda arrival: arrival.path.name == "old.png", lambda: now[0])

    def after(seconds):
        now[0] += seconds
        return [arrival.path.name for arrival in folders.look()[0]]

    for name in ("a.png", "old.png", ".hidden.png", "open.png"):
        Image.fromarray(numbered(0)).save(card / name)
    (card / "b.ts").write_bytes(b"G")
    with (card / "open.png").open("ab"):
        assert [after(0), after(SHORT_WAIT_S), after(1)] == [[], ["a.png"], []]
        (card / "b.ts").write_bytes(b"GG")
        assert [after(LONG_WAIT_S), after(SHORT_WAIT_S), after(LONG_WAIT_S)] == [[], [], ["b.ts"]]
    assert after(0) == ["open.png"]
    (card / "b.SRT").write_text("1")
    assert [after(0), after(LONG_WAIT_S)] == [[], ["b.ts"]]
    shutil.rmtree(card)
    assert folders.look() == ([], [])


def test_footage_is_added_as_it_arrives_and_outlasts_its_card(tinyspot, store, tmp_path):
    (card := tmp_path / "card").mkdir()
    log = tmp_path / "log.json"

    def told(count):
        eventually(lambda: log.exists() and log.read_text().count("\n") >= count, 180)
        rows = map(json.loads, log.read_text().splitlines())
        return [(row["path"].rpartition("/")[2], row["outcome"], row["count"] >= 3) for row in rows]

    with tinyspot("watch", card, "--detail", "640", "--json", log, wait=False) as watching:
        try:
            (card / "bad.jpg").write_bytes(b"\xff\xd8 not a photo \xff\xd9")
            shutil.copy(distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg"), card)
            write_video(tmp_path / "gate.mp4", map(numbered, range(2))).rename(card / "gate.mp4")
            first = [("bad.jpg", "refused", False), ("bus.jpg", "analysed", True), ("gate.mp4", "analysed", False)]
            assert sorted(told(3)) == first
            (collection,) = library.collections(store)
            library.rename(store, collection, None, "Gate")
            with (card / "bus.jpg").open("ab") as grown:
                grown.write(b"more\xff\xd9")
            assert told(4)[3:] == [("bus.jpg", "analysed", True)]
        finally:
            watching.send_signal(signal.SIGTERM)
    assert watching.returncode == 0
    assert library.collections(store) == {collection: "Gate"}
    assert list(library.source_names(store, collection).values()) == ["bus.jpg", "gate.mp4"]

    restarted = Adder(store, "Gate")
    assert [file.name for file in card.iterdir() if not restarted.is_added(Arrival("", file, version_of(file)))] == [
        "bad.jpg"
    ]
    shutil.rmtree(card)
    assert checking.check(store, True, lambda *_: None).problems == []
