"""Nothing is completed or linked that the reviewer could not see, and the screen says what happened."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import crowd, drag, on_screen, open_tab, saved, sharp, vouch
from tests.support.fixtures import box_rows, count_verdicts, frame_state, record, seed, states
from workflows import library


def walker(top, score):
    return lambda number: (10 + 12 * number, top, 25 + 12 * number, top + 40, score)


def seek(page, share):
    timeline = page.get_by_test_id("timeline")
    timeline.click(position={"x": timeline.bounding_box()["width"] * share + 1, "y": 35})  # On the bars.


def stretch_is(page, from_s, to_s):
    expect(page.get_by_test_id("timeline")).to_have_attribute("data-played", f"{from_s},{to_s}")
    sharp(page)


@pytest.mark.no_worker
def test_completing_a_photo_asks_about_likely_boxes_that_the_sliders_hide(store, app, page):
    photo = seed(store, [*crowd(5, 0.6), (300, 300, 310, 322, float(np.float32(0.01)))])
    library.set_purpose(store, photo.collection, "labels")
    dialog, counts = page.get_by_role("dialog"), page.get_by_test_id("counts")
    page.goto(f"{app.url}/review?confidence=0.01&smallest=4")
    expect(page.get_by_test_id("crops").locator(".card")).to_have_count(6)
    open_tab(page, "Frames")
    expect(counts).to_contain_text("6 unjudged")

    for sliders, key in (("smallest=48", "0"), ("confidence=0.9", "Enter")):
        page.goto(f"{app.url}/review?{sliders}")
        expect(counts).to_contain_text("0 unjudged · 5 hidden by the sliders")
        sharp(page)
        page.keyboard.press(key)
        expect(dialog).to_contain_text("The sliders hide 5 likely people")
        assert count_verdicts(store) == 0
    page.keyboard.press("Enter")
    expect(counts).to_contain_text("5 unjudged")
    for key in "ccccc":
        page.keyboard.press(key)
    vouch(page)
    expect(page.get_by_test_id("complete")).to_have_text("1 of 1 frame complete")
    assert states(store, *photo.boxes) == ["confirmed"] * 5 + ["waiting"]

    page.goto(f"{app.url}/gallery?show=Photos")
    expect(page.get_by_test_id("items")).to_contain_text("2026-05-03 00:00 guessed")


@pytest.mark.slow
def test_only_the_stretch_seen_since_a_jump_is_completed_and_it_can_be_reopened(store, app, page):
    video = record(store, {1: walker(100, 0.6)}, count=22)
    library.set_purpose(store, video.collection, "labels")
    message = page.get_by_test_id("message")
    page.goto(f"{app.url}/review?confidence=0.9&frame={video.frames[0]}")
    stretch_is(page, 0, 0)
    expect(page.get_by_test_id("frame")).to_contain_text(re.compile(r":\d\d guessed"))
    expect(page.get_by_label("Camera")).to_contain_text("guessed")
    page.get_by_label("Speed").select_option("8")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name=re.compile("Complete 10"))).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    seek(page, 0)
    stretch_is(page, 0, 0)
    # The seventh step's picture never comes.
    page.route(f"**/frames/{video.frames[7]}/**", lambda route: route.abort())
    with page.expect_request(f"**/frames/{video.frames[7]}/**"):
        for _ in range(7):
            page.keyboard.press("ArrowDown")
    expect(page.get_by_test_id("timeline")).to_have_attribute("data-played", "0,3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("The sliders hide 1 likely person")
    page.keyboard.press("x")
    expect(message).to_have_text("Completed 7 frames")
    assert [frame_state(store, frame) == "complete" for frame in video.frames] == [True] * 7 + [False] * 15

    seek(page, 0)
    stretch_is(page, 0, 0)
    page.keyboard.press("ArrowDown")
    page.get_by_role("button", name="Reopen 0.5 s").click()
    expect(page.get_by_test_id("complete")).to_have_text("5 of 22 frames complete")
    page.keyboard.press("Control+z")
    expect(page.get_by_test_id("complete")).to_have_text("7 of 22 frames complete")
    page.goto(f"{app.url}/gallery?verdict=any")
    expect(page.get_by_test_id("items").locator(".card")).to_contain_text(re.compile(r":\d\d guessed"))


@pytest.mark.slow
def test_only_a_box_that_shows_as_marked_is_linked_and_a_refusal_says_so(store, app, page):
    video = record(store, {1: walker(100, 0.8), 2: walker(180, 0.8)}, name="gate_20260503_220000.mp4")
    message, marked = page.get_by_test_id("message"), page.get_by_test_id("marked")

    def press_on(x, y, key):
        page.mouse.click(*on_screen(page, x, y))
        page.keyboard.press(key)

    page.goto(f"{app.url}/review?frame={video.frames[0]}")
    stretch_is(page, 0, 0)
    expect(page.get_by_test_id("frame")).not_to_contain_text("guessed")
    press_on(17, 120, "k")
    expect(message).to_contain_text("Not done: The track starts at that box")
    page.keyboard.press("m")
    expect(marked).to_contain_text("22:00:00")
    seek(page, 0.4)
    stretch_is(page, 2, 2)
    press_on(65, 200, "j")
    expect(message).to_contain_text("Not done: Those tracks are in two places at once")
    page.keyboard.press("Control+z")
    expect(message).to_have_text("Nothing to undo")

    # Neither an old mark nor the last drawn box stands in for a choice.
    page.keyboard.press("m")
    page.get_by_role("tab", name="Crops").click()
    open_tab(page, "Video")
    stretch_is(page, 0, 0)
    expect(marked).to_be_hidden()
    drag(page, (280, 20), (290, 50), "right")
    seek(page, 0.4)
    stretch_is(page, 2, 2)
    for key in "ij":
        press_on(65, 200, key)
        expect(message).to_contain_text("First mark the same person")
    drag(page, (240, 20), (250, 50), "right")
    expect(marked).to_contain_text("drawn box at 22:00:00")
    page.keyboard.press("Escape")
    expect(marked).to_be_hidden()
    page.keyboard.press("i")
    page.get_by_role("button", name="2 not stored").click()
    saved(page)
    assert count_verdicts(store) == count_verdicts(store, kind="add") == 2
    assert len({box.track for box in box_rows(store, *video.tracks[1], *video.tracks[2])}) == 2
