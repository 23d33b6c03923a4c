import re

from playwright.sync_api import expect

from benchmarks.support.live_app import LiveApp
from tests.browser.driving import cards_on_screen, choose, open_tab, review_link, saved, slide
from workflows.detection import jobs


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
    expect(page.get_by_text("2 analysed, 1 refused. Model: yolo11n on")).to_be_visible(timeout=240_000)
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


def test_a_newcomer_tries_the_sample(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Try a sample picture").click()
    review_link(page).click(timeout=240_000)
    expect(page.get_by_test_id("crops").locator(".card").nth(2)).to_be_visible()
    cards_on_screen(page, page.locator(".card").count())
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="See the people").or_(page.locator(".card").first)).to_be_visible()
    choose(page, "Purpose", "Making labels")
    open_tab(page, "Finish frames")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("complete")).to_have_text("1 of 1 frame complete")


def test_a_folder_job_shows_progress_and_can_be_cancelled(app, page, store, shared):
    page.goto(app.url)
    page.get_by_role("tab", name="Folder on this machine").click()
    page.get_by_label("Folder or file").fill(str(shared / "data/hit-uav/train/images"))
    page.get_by_role("button", name="Find people").click()
    expect(page.get_by_text(re.compile(r"of 400 files, about \d+ \w+ left"))).to_be_visible(timeout=240_000)
    expect(review_link(page)).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text(re.compile(r"analysed, \d+ cancelled"))).to_be_visible()
    (job,) = jobs.recent(store, 1)
    assert (job.waiting, job.new + job.cancelled) == (0, 400)


def test_without_weights_the_app_says_why_and_takes_a_file(page, store, weights_folder, offline):
    with LiveApp(store.folder, offline) as app:
        page.goto(app.url)
        expect(page.get_by_role("alert")).to_contain_text("yolo11n.pt could not be fetched")
        expect(page.get_by_role("button", name="Use detr-resnet-50")).to_be_enabled()
        page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(weights_folder / "yolo11n.pt")
        expect(page.get_by_text("It will be used for every new collection.")).to_be_visible()
        page.get_by_role("button", name="Adopt").click()
        expect(page.get_by_role("button", name="Try a sample picture")).to_be_visible()
