import re

import numpy as np
from playwright.sync_api import expect

from benchmarks.support.live_app import LiveApp
from detector.boxes import iou
from tests.browser.driving import cards_on_screen, choose, open_tab, review_link, saved, slide
from tests.support.fixtures import seed
from workflows import model_choice
from workflows.confidence import DEFAULT_CONFIDENCE
from workflows.detection import jobs, outcomes
from workflows.samples import crowd


def unjudged(page):
    return int(re.search(r"([\d,]+) unjudged", page.get_by_test_id("counts").inner_text())[1].replace(",", ""))


def test_drone_photos_in_verdicts_stored_gallery_out(app, page, shared):
    photos = sorted((shared / "data/visdrone/test/images").iterdir())[:2]
    page.goto(app.url)
    page.locator("input[type=file][multiple]:not([accept])").set_input_files(
        [*photos, shared / "files/refuse/notes.jpg"]
    )
    expect(page.get_by_text("notes.jpg: not a photo or a video")).to_be_visible(timeout=240_000)
    page.reload()
    expect(page.get_by_text("2 analysed, 1 refused. Model: yolo11n,")).to_be_visible(timeout=240_000)
    review_link(page).click()

    open_tab(page, "Frames")
    before = unjudged(page)
    slide(page, "Confidence", "ArrowLeft", 15)
    expect(page.get_by_test_id("counts")).not_to_contain_text(f" {before} unjudged")
    page.wait_for_timeout(500)
    lowered = unjudged(page)
    slide(page, "Smallest size", "ArrowRight", 9)
    expect(page.get_by_test_id("counts")).not_to_contain_text(f" {lowered} unjudged")
    assert 2 <= unjudged(page) < lowered > before

    for key in ("ArrowRight", "c", "x"):
        page.keyboard.press(key)
    expect(page.get_by_test_id("counts")).to_contain_text("1 confirmed · 1 rejected")
    saved(page)
    app.kill()
    app.start()

    page.goto(f"{app.url}/gallery")
    for verdict in ("rejected", "confirmed"):
        choose(page, "Verdict", verdict)
        expect(page.get_by_test_id("items").locator(f".card[data-state={verdict}]")).to_have_count(1)
        expect(page.get_by_test_id("position")).to_contain_text("of 1")


def test_a_newcomer_goes_from_the_sample_to_the_gallery_and_back_to_their_own_footage(app, page, store):
    page.goto(app.url)
    page.get_by_role("button", name="Try a sample picture").dblclick()
    picture = page.get_by_role("link", name="made-up-crowd.jpg")
    expect(picture).to_be_in_viewport(ratio=0.9, timeout=240_000)
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth)")
    found = picture.locator("i").count()
    expect(page.get_by_text(f"Made-up sample: {found} people found in 1 photo")).to_be_visible()
    (job,) = jobs.recent(store, 2)
    boxes = np.array(outcomes.found_by(store, job.job_id, DEFAULT_CONFIDENCE).pictures[0].boxes)
    on_people = np.count_nonzero(iou(crowd.painted()[1], boxes).max(axis=1) >= 0.3)
    assert len(boxes) == found and on_people >= 0.7 * crowd.PEOPLE and on_people >= 0.9 * found

    review_link(page).click()
    cards_on_screen(page, 40)
    page.keyboard.press("Enter")
    page.get_by_test_id("stMain").get_by_role("link", name="Gallery").click()
    expect(page.get_by_test_id("items").locator(".card[data-state=confirmed]")).to_have_count(40)

    field, add_footage = page.get_by_role("textbox", name="Collection"), page.get_by_role("link", name="Add footage")
    add_footage.click()
    expect(field).to_have_value("My footage")
    for name in ("Beach", "Cliff"):
        seed(store, [], collection=name)
    page.goto(f"{app.url}/overview?collection=Beach")
    expect(page.get_by_role("combobox", name="Collection")).to_have_value("Beach")
    add_footage.click()
    expect(field).to_have_value("Beach")
    choose(page, "Or add to an earlier one", "Cliff")
    expect(field).to_have_value("Cliff")
    field.fill("Dune")
    expect(page.get_by_role("combobox", name="Or add to an earlier one")).to_have_value("")
    expect(field).to_have_value("Dune")


def test_a_folder_job_shows_progress_and_can_be_cancelled(app, page, store, shared):
    page.goto(app.url)
    page.get_by_role("tab", name="Folder on this machine").click()
    page.get_by_label("Folder or file").fill(str(shared / "data/hit-uav/train/images"))
    page.get_by_role("button", name="Find people").click()
    expect(page.get_by_text(re.compile(r"of 400 files, about \d+ \w+ left"))).to_be_visible(timeout=240_000)
    expect(review_link(page)).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Stop finding people").click()
    expect(page.get_by_text(re.compile(r"analysed, \d+ cancelled"))).to_be_visible()
    (job,) = jobs.recent(store, 1)
    assert (job.waiting, job.new + job.cancelled) == (0, 400)


def test_without_weights_the_app_says_why_and_takes_a_file(page, store, weights_folder, offline):
    with LiveApp(store.folder, offline) as app:
        page.goto(app.url)
        expect(page.get_by_text("yolo11n could not be downloaded, but you can go on with DETR")).to_be_visible()
        expect(causes := page.get_by_text("yolo11n.pt could not be fetched")).to_be_hidden()
        expect(page.get_by_role("alert")).to_have_count(0)
        page.get_by_role("button", name="Use DETR on a sample picture").click()
        expect(page.get_by_text("no other is at hand")).to_be_visible()
        assert model_choice.chosen(store) == "yolo11n"
        page.get_by_text("Details and other ways").click()
        expect(causes).to_be_visible()
        page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(weights_folder / "yolo11n.pt")
        expect(page.get_by_text("It will be used for every new collection.")).to_be_visible()
        page.get_by_role("button", name="Adopt").click()
        expect(page.get_by_role("button", name="Try a sample picture")).to_be_visible()
