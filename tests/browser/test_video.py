import base64
import csv

import pytest
from playwright.sync_api import expect

from tests.browser.driving import cards_on_screen, drag, on_screen, open_tab, review_link, saved, sharp
from tests.support.fixtures import box_rows, frame_state, record, seed, states
from workflows.review import views


def walker(number):
    return 10 + 30 * number, 100, 25 + 30 * number, 140, 0.8


def test_an_uploaded_video_that_chromium_cannot_play_is_reviewed_by_track_and_played(store, app, page, shared):
    page.goto(app.url)
    page.locator("input[type=file][multiple]:not([accept])").set_input_files(shared / "files/videos/hevc.mp4")
    expect(page.get_by_text("Files: 1 analysed")).to_be_visible(timeout=180_000)
    review_link(page).click()
    loop = page.locator("canvas.loop").first
    expect(loop).not_to_have_attribute("data-step", "0")
    cards = cards_on_screen(page, page.locator(".card").count())
    assert 5 <= len(cards) <= 12
    page.keyboard.press("Enter")
    saved(page)
    people = {box.track for box in box_rows(store, *cards)}
    in_frame = box_rows(store, *(box["id"] for box in views.frame(store, 2)["boxes"] if box["track"] in people))
    assert {box.state for box in in_frame if not box.part} == {"confirmed"}  # A second box on someone is no label.

    open_tab(page, "Video")
    expect(page.get_by_role("button", name="Complete frame")).to_be_visible()
    expect(page.get_by_test_id("timeline")).to_have_attribute("data-played", "0,0")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Complete frame")).to_be_hidden()
    expect(page.get_by_test_id("frame")).to_contain_text("hevc.mp4")
    sharp(page)
    page.keyboard.press("Enter")
    frames = views.tally(store, None)["frames"]
    expect(page.get_by_test_id("message")).to_have_text(f"Completed {frames} frames")
    saved(page)
    assert views.tally(store, None)["complete"] == frames


@pytest.mark.no_worker
def test_tracks_are_edited_in_the_player(store, app, page):
    video = record(store, {1: walker}, name="gate_20260503_220000.mp4")
    boxes = video.tracks[1]
    page.goto(f"{app.url}/review")
    open_tab(page, "Video")
    expect(page.get_by_test_id("timeline")).to_have_attribute("data-length", "5")
    drag(page, (200, 20), (210, 50), "right")
    page.mouse.click(*on_screen(page, 17, 120))
    page.keyboard.press("Shift+X")
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(page.get_by_test_id("frame")).to_contain_text("22:00:01")
    drag(page, (240, 20), (250, 50), "right")
    page.keyboard.press("i")
    page.mouse.click(*on_screen(page, 77, 120))
    page.keyboard.press("k")
    saved(page)
    between, _ = views.frame(store, video.frames[1])["boxes"]
    assert (between["interpolated"], between["xyxy"]) == (True, pytest.approx([220, 20, 230, 50], abs=1.5))
    assert len({box.track for box in box_rows(store, *boxes)}) == 2

    page.keyboard.press("m")
    page.reload()
    expect(page.get_by_test_id("marked")).to_contain_text("at 22:00:01")
    # Above the bars, only the peak's caption leads to the peak. It begins at 0.5 s.
    timeline = page.get_by_test_id("timeline")
    for share, place_s in ((0.8, 4), (0.17, 0.5)):
        timeline.click(position={"x": timeline.bounding_box()["width"] * share, "y": 10})
        expect(timeline).to_have_attribute("data-played", f"{place_s},{place_s}")
    page.mouse.click(*on_screen(page, 47, 120))
    page.keyboard.press("j")
    expect(page.get_by_test_id("message")).to_have_text("Joined two tracks")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("1 track is unjudged")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("selection")).to_contain_text("Unjudged")
    sharp(page)
    page.keyboard.press("c")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("message")).to_have_text("Completed 1 frame")
    saved(page)
    assert states(store, *boxes) == ["rejected"] + ["confirmed"] * 9
    assert (len({box.track for box in box_rows(store, *boxes)}), frame_state(store, video.frames[2])) == (1, "partial")


def test_zones_events_and_a_clip_that_plays(store, app, page):
    record(store, {1: walker}, name="gate_20260503_220000.mp4")
    page.goto(f"{app.url}/events")
    expect(page.get_by_test_id("events")).to_contain_text("Whole view")
    page.get_by_role("button", name="Watch a zone").click()
    view = page.get_by_test_id("view").bounding_box()
    for x, y in ((0.5, 0.1), (0.99, 0.1), (0.99, 0.9), (0.5, 0.9)):
        page.mouse.click(view["x"] + x * view["width"], view["y"] + y * view["height"])
    page.keyboard.press("Enter")
    page.get_by_label("Zone name").clear()
    page.get_by_label("Zone name").press_sequentially("<b>Yard</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("events")).to_contain_text("<b>Yard</b>2026-05-03 22:00:02")

    page.get_by_label("Alert after").fill("1.5")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("events")).to_contain_text("Long stay")
    expect(page.get_by_test_id("heat")).to_be_visible()
    page.get_by_test_id("timeline").hover()
    expect(page.get_by_test_id("timeline")).to_have_attribute("data-hovered", "1 person at 2026-05-03 22:00:02")

    page.get_by_role("button", name="Edit start time").click()
    page.get_by_label("Started").fill("2026-06-01 08:30:00")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_test_id("events")).to_contain_text("2026-06-01 08:30:02")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["zone"], row["seconds"]) == ("<b>Yard</b>", "2.0")

    page.get_by_role("button", name="Clip it all").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    played = page.evaluate(
        """async (clip) => {
            const video = document.createElement("video");
            Object.assign(video, { muted: true, src: `data:video/mp4;base64,${clip}` });
            await video.play();
            await new Promise((done) => (video.ontimeupdate = () => video.currentTime > 0.2 && done()));
            return [video.videoWidth > 0, Math.round(video.duration)];
        }""",
        base64.b64encode(download.value.path().read_bytes()).decode(),
    )
    assert played == [True, 5]

    (twin,) = seed(store, [walker(0)]).boxes
    page.get_by_role("link", name="More like this").click()
    expect(page.get_by_test_id("example")).to_contain_text("Dressed most like")
    expect(page.locator(".card")).to_have_attribute("data-box", str(twin))
    page.get_by_role("button", name="Show everyone").click()
    expect(page.locator(".card")).to_have_count(2)
