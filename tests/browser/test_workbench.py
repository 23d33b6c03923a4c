import re
import threading
from collections import Counter

import pytest
from playwright.sync_api import expect

from storage.schema import corners_of
from tests.browser.driving import cards_on_screen, crowd, drag, on_screen, open_tab, saved, sharp, vouch
from tests.support.fixtures import act, box_rows, count_verdicts, eventually, frame_state, seed, states
from workflows import library
from workflows.review import views

SIZE = (1280, 960)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.no_worker
def test_a_page_of_forty_takes_four_actions_and_leads_on_to_finishing(store, app, page):
    photo = seed(store, crowd(85), size_wh=SIZE)
    library.set_purpose(store, photo.collection, "labels")
    page.goto(f"{app.url}/review?order=Surest+first")
    first = cards_on_screen(page, 40)
    press(page, "1", "w", "/", "Enter")
    expect(page.locator(f".card[data-box='{photo.boxes[40]}']")).to_be_visible()
    second = cards_on_screen(page, 40)
    page.locator(".card").nth(5).click()
    press(page, "a", "z", "Backspace")
    last = cards_on_screen(page, 5)
    press(page, "-", "ArrowRight", "=", "Enter")
    saved(page)
    assert [index for index, state in enumerate(states(store, *first)) if state != "confirmed"] == [0, 11, 39]
    assert [index for index, state in enumerate(states(store, *second)) if state != "rejected"] == [5, 20, 30]
    assert [(box.state, box.loose) for box in box_rows(store, *last[:2])] == [("confirmed", True), ("unsure", False)]

    press(page, "Control+z")
    assert cards_on_screen(page, 5) == last
    press(page, "Control+y")
    expect(page.get_by_text("1 box to fix")).to_be_visible()
    press(page, "Enter")
    sharp(page)
    press(page, "c", "Enter")
    expect(page.get_by_text("No boxes to fix")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_test_id("complete")).to_have_text("0 of 1 frame complete")
    vouch(page)
    expect(page.get_by_test_id("complete")).to_have_text("1 of 1 frame complete")


@pytest.mark.no_worker
def test_only_crops_that_were_on_screen_are_settled(store, app, page):
    photo = seed(store, crowd(40), size_wh=SIZE)
    page.set_viewport_size({"width": 1366, "height": 440})
    page.goto(f"{app.url}/review")
    cards_on_screen(page, 40)
    press(page, "Space")
    expect(page.get_by_test_id("selection")).to_contain_text("0.90")
    press(page, "Space")
    cards_on_screen(page, 40)
    press(page, "Enter")
    expect(page.get_by_test_id("message")).to_contain_text("off screen stay unjudged")
    saved(page)
    counts = Counter(states(store, *photo.boxes))
    assert counts["confirmed"] in (10, 20, 30)
    assert counts["waiting"] == 40 - counts["confirmed"]


@pytest.mark.no_worker
def test_the_frame_view_by_key_and_mouse(store, app, page):
    photo = seed(
        store,
        [(100, 100, 130, 160, 0.9), (300, 100, 330, 160, 0.8), (400, 100, 430, 160, 0.7), (500, 400, 510, 420, 0.6)],
    )
    empty = seed(store, [(10, 10, 20, 30, 0.5)])
    library.set_purpose(store, photo.collection, "labels")
    page.goto(f"{app.url}/review")
    open_tab(page, "Frames")
    page.mouse.click(*on_screen(page, 115, 130))
    press(page, "4", "8")
    drag(page, (115, 130), (125, 135))
    drag(page, (144, 169), (154, 179))
    page.get_by_role("button", name="✓ Confirm").click()
    press(page, "f", "r")
    drag(page, (280, 80), (450, 200))
    press(page, "x")
    drag(page, (200, 300), (220, 340), "right")
    saved(page)
    moved, *_ = box_rows(store, *photo.boxes)
    assert (moved.posture, moved.facing, states(store, *photo.boxes)) == (
        "lying",
        "back",
        ["confirmed", "rejected", "rejected", "waiting"],
    )
    assert corners_of(moved) == pytest.approx((110, 105, 150, 175), abs=2)
    assert views.frame(store, photo.frame)["boxes"][0]["xyxy"] == pytest.approx([200, 300, 220, 340], abs=2)
    expect(page.get_by_test_id("history")).to_contain_text("draw")

    press(page, "s")
    expect(page.get_by_role("button", name="Sweep")).to_contain_text(re.compile(r"[1-9]\d*% seen"))
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Hold to hide the boxes")
    press(page, "Escape", "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("1 box is unjudged")
    assert frame_state(store, photo.frame) == "partial"
    press(page, "x")
    expect(page.get_by_test_id("frame")).to_contain_text("2 of 2")
    sharp(page)
    press(page, "0")
    expect(page.get_by_test_id("complete")).to_have_text("2 of 2 frames complete")
    assert states(store, photo.boxes[3], *empty.boxes) == ["rejected", "rejected"]


def test_verdicts_move_the_slider_and_a_click_adds_someone_missed(store, app, page):
    # Every box of this collection is faint, and the last is fainter still.
    photo = seed(store, [*crowd(40, 0.148), (600, 600, 610, 622, 0.01)], size_wh=SIZE)
    act(store, "confirm", photo.frame, photo.boxes[0])
    slider = page.get_by_test_id("stSlider").first.get_by_test_id("stSliderThumbValue")
    page.goto(f"{app.url}/review")
    expect(page.get_by_test_id("left")).to_contain_text("40 unjudged")
    expect(page.get_by_test_id("outlook")).to_contain_text("Go on.")
    expect(slider).to_have_text("0.25")
    act(store, "confirm", photo.frame, *photo.boxes[1:30])
    act(store, "reject", photo.frame, *photo.boxes[30:40])
    open_tab(page, "Frames")
    expect(slider).to_have_text("0.10")
    expect(page.get_by_test_id("fainter")).to_contain_text("1 fainter find hidden")

    # A plain click only offers a box. The person's hidden box is confirmed, in place of a second one.
    page.mouse.click(*on_screen(page, 605, 611))
    expect(page.get_by_test_id("selection")).to_contain_text("A missed person?")
    press(page, "Enter", "c")
    expect(page.get_by_test_id("fainter")).to_have_text("No find is hidden")
    press(page, "Control+z")
    expect(page.get_by_test_id("counts")).to_contain_text("30 confirmed · 10 rejected · 1 unjudged")
    press(page, "Control+y", "f", "d")
    page.mouse.dblclick(*on_screen(page, 900, 700))
    expect(page.get_by_test_id("counts")).to_contain_text("32 confirmed")
    saved(page)
    assert (states(store, photo.boxes[-1]), count_verdicts(store, kind="add")) == (["confirmed"], 1)

    vouch(page)
    expect(page.get_by_text("Complete, not swept")).to_be_visible()
    while "100%" not in page.get_by_role("button", name="Sweep").inner_text():
        press(page, "s")
        sharp(page)
    vouch(page)
    expect(page.get_by_text("Complete, checked in full")).to_be_visible()
    saved(page)
    assert views.frame(store, photo.frame)["swept"]


@pytest.mark.no_worker
def test_labels_never_cover_a_box(app, page):
    page.goto(app.url)
    covered = page.evaluate(
        """async () => {
            const { placeLabels } = await import("/tinyspot/ui/review/frame/overlay.js");
            const corners = Array.from({ length: 120 }, (_, n) => [(n * 97) % 790, (n * 53) % 490]);
            const boxes = corners.map(([x, y]) => [x, y, x + 3, y + 6]);
            const labels = placeLabels(boxes.map((rectangle) => ({ rectangle })), boxes, [800, 500], () => 60);
            const overlap = (a, b) => b[0] < a[2] && a[0] < b[2] && b[1] < a[3] && a[1] < b[3];
            return labels.map(({ spot }) => boxes.filter((box) => overlap(box, spot)).length);
        }"""
    )
    assert len(covered) > 60
    assert not any(covered)


@pytest.mark.parametrize(
    "upset",
    [
        pytest.param("nothing", marks=pytest.mark.slow),
        pytest.param("a reload", marks=pytest.mark.slow),
        "a server restart",
    ],
)
@pytest.mark.no_worker
def test_two_hundred_quick_presses_store_two_hundred_verdicts(store, app, page, upset):
    photo = seed(store, crowd(220), size_wh=SIZE)
    page.goto(f"{app.url}/review")
    open_tab(page, "Frames")
    press(page, "ArrowRight")
    restart = threading.Thread(target=app.start)
    for number in range(200):
        if upset == "a reload" and number == 80:
            # Twenty verdicts are still on their way when the page goes.
            page.route("**/submit", lambda route: route.abort())
        if upset == "a reload" and number == 100:
            expect(page.get_by_test_id("saving")).not_to_contain_text("Saved")
            page.reload(wait_until="commit")
            page.unroute("**/submit")
            expect(page.get_by_test_id("counts")).to_contain_text("120 unjudged")
            expect(page.get_by_test_id("selection")).not_to_contain_text("No box")
        if upset == "a server restart" and number == 100:
            app.kill()
            restart.start()
        page.keyboard.press("cx"[number % 2])
        page.wait_for_timeout(20)
    if upset == "a server restart":
        restart.join()
    saved(page)
    assert count_verdicts(store) == 200
    assert Counter(states(store, *photo.boxes)) == {"confirmed": 100, "rejected": 100, "waiting": 20}


@pytest.mark.no_worker
def test_a_spot_check_counts_who_is_drawn(store, app, page):
    photo = seed(store, [], size_wh=(300, 320))
    page.goto(f"{app.url}/review")
    page.get_by_role("tab", name="Spot check").click()
    page.get_by_role("button", name="Start a spot check").click()
    sharp(page)
    _, top, _, bottom = map(float, page.locator(".stage").get_attribute("data-view").split(","))
    drag(page, (100, (top + bottom) / 2), (110, (top + bottom) / 2 + 20), "right")
    press(page, "Enter")
    expect(page.get_by_test_id("estimate")).to_contain_text("1 of 2 areas checked, 1 person found")
    vouch(page)
    expect(page.get_by_text("About 0 people still missed")).to_be_visible()
    assert frame_state(store, photo.frame) == "partial"


@pytest.mark.no_worker
def test_the_gallery_filters_from_its_address_judges_in_bulk_and_opens_a_box(store, app, page):
    photo = seed(store, crowd(5), name="![x](http://127.0.0.1:1/x) <b>.png", size_wh=SIZE)
    act(store, "confirm", photo.frame, *photo.boxes[:3], reviewer="bo")
    page.goto(f"{app.url}/gallery?verdict=confirmed&reviewer=bo")
    expect(page.get_by_test_id("position")).to_contain_text("of 3")
    page.get_by_label("Select", exact=True).first.check()
    page.get_by_label("Select", exact=True).nth(1).check()
    page.get_by_role("button", name="✕ Reject").click()
    expect(page.get_by_test_id("position")).to_contain_text("of 1")
    page.goto(f"{app.url}/gallery?verdict=disputed")
    expect(page.get_by_test_id("position")).to_contain_text("of 2")
    page.locator(".card a").nth(1).click()
    expect(page.get_by_test_id("selection")).to_contain_text("Rejected, disputed")
    expect(page.get_by_test_id("history").locator("li")).to_have_count(2)
    expect(page.get_by_test_id("frame")).to_contain_text("![x](http://127.0.0.1:1/x) <b>.png")


def test_a_collection_is_renamed_and_deleted_from_its_overview(store, app, page):
    photo = seed(store, crowd(4), size_wh=SIZE)
    act(store, "confirm", photo.frame, *photo.boxes[:3])
    act(store, "reject", photo.frame, photo.boxes[3])
    page.goto(f"{app.url}/overview")
    expect(page.get_by_text("75% of 4").first).to_be_visible()
    page.get_by_role("button", name="Rename collection").click()
    page.get_by_label("New name").fill("*North* <i>beach</i>")
    page.get_by_role("button", name="Rename", exact=True).click()
    expect(page.get_by_role("heading", name="*North* <i>beach</i>")).to_be_visible()
    page.get_by_role("button", name="Delete collection").click()
    expect(page.get_by_role("dialog")).to_contain_text("4 boxes and 4 verdicts")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    eventually(lambda: not [path for path in (store.folder / "media").rglob("*") if path.is_file()])
