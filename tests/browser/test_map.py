import getpass
import io
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from storage.queries.filters import Filter
from tests.support.fixtures import eventually
from tests.workflows.ground.flights import box_at, drone_photo, hillside, meadow, photo_of
from workflows.ground import map_export, person, placing

NAME = "![x](b.png) <img src=b.png>.jpg"


@pytest.fixture
def tiles_asked(monkeypatch, watch):
    """The paths asked of a tile server of our own, whose tiles are red."""
    asked, tile = [], io.BytesIO()
    Image.new("RGB", (256, 256), "red").save(tile, "PNG")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("TINYSPOT_MAP_TILES", f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        watch.expected.add(f"127.0.0.1:{server.server_port}")
        yield asked
        server.shutdown()


@pytest.mark.slow
def test_the_map(store, tiles_asked, app, page):
    # Two footprints side by side, with one person in the middle of both.
    first = drone_photo(store, NAME, 0, [box_at(470, 240)])
    second = drone_photo(store, "b.jpg", 30, [box_at(170, 240)])
    page.goto(f"{app.url}/map")
    expect(page.get_by_test_id("summary")).to_contain_text("2 on the ground, at 1 spot.")
    expect(page.get_by_test_id("scale")).to_contain_text("m")
    picked = page.get_by_test_id("picked")
    page.get_by_test_id("map").click()
    expect(picked).to_contain_text("One spot, seen 2 times")
    expect(picked).to_contain_text("-33.500000, -70.2498")
    expect(picked).to_contain_text(NAME)

    # A drag takes the marker along, and picks nothing.
    stage, area = page.locator(".stage"), page.get_by_test_id("map").bounding_box()
    before = stage.get_attribute("data-selected")
    page.mouse.move(area["x"] + 100, area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + 160, area["y"] + 50)
    page.mouse.up()
    expect(stage).not_to_have_attribute("data-selected", before)
    x, y = map(float, before.split(","))
    assert list(map(float, stage.get_attribute("data-selected").split(","))) == pytest.approx([x + 60, y], abs=1)
    expect(picked).to_contain_text("One spot, seen 2 times")

    page.get_by_label("Ground above take-off, m", exact=True).fill("-40")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("summary")).to_contain_text("2 people: 2 on the ground.")
    assert placing.offset(store, first.collection) == -40
    expect(page.get_by_text(f"Set by {getpass.getuser()} on 20")).to_be_visible()
    assert not tiles_asked

    page.get_by_text("Load a base map").click()
    page.get_by_test_id("credit").filter(has_text="127.0.0.1").wait_for()
    corner_is_red = "canvas => canvas.getContext('2d').getImageData(3, 3, 1, 1).data.join() === '255,0,0,255'"
    page.wait_for_function(corner_is_red, arg=page.get_by_test_id("map").element_handle())
    # The tile that holds 33.5° S, 70.25° W, by OpenStreetMap's formula.
    eventually(lambda: "/19/159835/313975.png" in tiles_asked)

    page.get_by_role("button", name="Next place").click()
    picked.locator(f'[data-box="{second.boxes[0]}"]').click()
    expect(page).to_have_url(re.compile("/review"))
    expect(page.locator(".title")).to_contain_text("b.jpg")


def test_one_person_has_one_marker_a_note_and_views_that_split(store, app, page):
    ground = meadow()
    first, _ = (photo_of(store, ground, 0, north_m, [(9, 7)], GimbalYawDegree=90) for north_m in (0, 14))
    page.goto(f"{app.url}/map")
    summary, picked = page.get_by_test_id("summary"), page.get_by_test_id("picked")
    expect(summary).to_contain_text("1 person: 1 on the ground. 2 photos checked")
    expect(summary).to_contain_text("the heading of 2")
    page.keyboard.press("ArrowRight")
    expect(picked).to_contain_text("One person, in 2 photos")
    picked.get_by_label("Note").press_sequentially("Waves, f-")
    picked.get_by_label("Priority").select_option("high")
    expect(page.get_by_test_id("note-state")).to_have_text("Saved")
    assert {"note": "Waves, f-", "priority": "high"}.items() <= person.details(store, None, first.boxes[0]).items()

    picked.get_by_label("Note").blur()
    picked.get_by_role("button", name="Someone else").dblclick()
    expect(summary).to_contain_text("2 people")
    page.get_by_role("button", name="Undo").click()
    expect(summary).to_contain_text("1 person")

    page.get_by_text("Terrain model").click()
    upload = {"name": "hill.tif", "mimeType": "image/tiff", "buffer": hillside(0).getvalue()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_role("button", name="Remove the terrain model")).to_be_visible()

    picked.get_by_role("link", name=re.compile("^Open in")).click()
    expect(page.get_by_test_id("other-views")).to_contain_text("The same person")


def test_the_report_shows_its_pictures_and_loads_nothing(store, page, tmp_path):
    drone_photo(store, NAME, 0, [box_at(470, 240)])
    map_export.write(store, Filter(), "report", tmp_path / "report.html", lambda *_: None)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("article")).to_contain_text(NAME)
    assert page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)") == [True, True]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
