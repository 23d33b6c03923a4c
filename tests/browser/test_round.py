"""A team's whole round, by HTTPS behind nginx and under a path prefix, with names that look like code."""

import csv
import re
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.support.live_app import LiveApp, launch_chromium
from tests.browser.camera import camera_flags, press
from tests.browser.driving import checked_page, choose, open_tab, review_link, saved, vouch
from tests.browser.network import NAMES
from tests.browser.proxy import PREFIX, https_proxy
from tests.support.fixtures import count_verdicts
from tests.support.learning import brief_recipe, photo
from tests.support.team import HOST, PASSWORD, odd
from workflows import accounts, library, model_choice

BAY, STREET, FILE, REVIEWER = odd("Bay"), odd("Street"), f"{odd('file')}.png", odd("cy")
WORK_MS = 240_000
# A shared server takes the webcam on its network interfaces, of which a test machine may have none.
ON_LOOPBACK = """
import aioice.ice, tinyspot.__main__
aioice.ice.get_host_addresses = lambda **_: ["127.0.0.1"]
tinyspot.__main__.main()
"""


@pytest.fixture
def url(store, weights_folder, watch, tmp_path):
    accounts.add(store, "ann", PASSWORD, "admin")
    accounts.add(store, REVIEWER, PASSWORD, "reviewer")
    settings = {"TINYSPOT_WEIGHTS": str(weights_folder), "TINYSPOT_ENGINE": "pytorch", **watch.settings}
    command = (sys.executable, "-c", ON_LOOPBACK, "serve", "--allow-host", HOST, "--prefix", PREFIX, "--port")
    with LiveApp(store.folder, settings, command) as app, https_proxy(tmp_path / "nginx", app) as address:
        yield address


@pytest.fixture
def page(playwright, shared, tmp_path):
    flags = NAMES, "--ignore-certificate-errors", *camera_flags(shared, tmp_path, (640, 360))
    with launch_chromium(playwright, *flags) as browser, checked_page(browser) as opened:
        yield opened


def test_a_full_round_contacts_nothing_but_the_app(store, shared, watch, url, page):
    for number in range(34):
        photo(store, number, BAY, complete=number > 1)
    library.set_purpose(store, *library.collections(store), "labels")
    page.goto(f"{url}/review")
    sign_in(page, REVIEWER)
    complete_two_frames(page)
    page.goto(f"{url}/?{urlencode({'target': STREET})}")
    add_a_photo(page, (shared / "files/photos/reference.png").read_bytes())
    confirm_someone_live(page)
    rows = export_people(page)
    assert {row["reviewer"] for row in rows} == {"ann", f"'{REVIEWER}"}
    assert f"'{FILE}" in {row["file_name"] for row in rows}
    assert count_verdicts(store, reviewer=REVIEWER, kind="complete") == 2

    recipe = brief_recipe(store, 15)
    page.goto(f"{url}/train")
    expect(page.get_by_text("Only an admin can train a model.")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "ann")
    train(page, recipe)
    adopt_and_use(page, store)
    page.goto(f"{url}/models")
    roll_back_and_delete(page, store)

    assert [(each["secure"], each["path"]) for each in page.context.cookies() if each["httpOnly"]] == [(True, PREFIX)]
    watched = " ".join(watch.logged("started"))
    assert all(process in watched for process in ("serve", "worker.process", "webcam_process"))
    assert watch.logged("reached") == set()


def sign_in(page, name):
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("account")).to_have_text(name)


def follow(page, *menu):
    for label in menu:
        page.get_by_text(label, exact=True).first.click()


def complete_two_frames(page):
    open_tab(page, "Frames")
    for count in (33, 34):
        vouch(page)
        expect(page.get_by_test_id("complete")).to_have_text(f"{count} of 34 frames complete")
    saved(page)


def add_a_photo(page, content):
    expect(page.get_by_text("Only an admin can change the model.")).to_be_visible()
    chooser = page.locator("input[type=file][multiple]:not([accept])")
    chooser.set_input_files({"name": FILE, "mimeType": "image/png", "buffer": content})
    expect(page.get_by_text("1 analysed")).to_be_visible(timeout=WORK_MS)
    expect(page.get_by_text(STREET)).to_be_visible()
    review_link(page).click()
    expect(page.get_by_test_id("crops").locator(".card").first).to_be_visible()
    open_tab(page, "Frames")
    expect(page.get_by_test_id("frame")).to_contain_text(FILE)
    for key in ("ArrowRight", "c"):
        page.keyboard.press(key)
    expect(page.get_by_test_id("counts")).to_contain_text("1 confirmed")
    saved(page)


def confirm_someone_live(page):
    follow(page, "Live")
    press(page, "Start camera")
    page.get_by_test_id("live-people").get_by_role("button", name="Confirm").first.click(timeout=WORK_MS)
    saved(page)
    press(page, "Stop camera")
    expect(page.get_by_text("No camera is being watched")).to_be_visible()


def export_people(page):
    follow(page, "Results", "Export")
    expect(page.get_by_text("to export")).to_be_visible()
    page.get_by_test_id("stSidebar").get_by_role("button", name="Clear").click()
    expect(page.get_by_text("from all collections")).to_be_visible()
    page.get_by_role("radio", name="CSV").click()
    expect(page.get_by_text("Each person once")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    with page.expect_download(timeout=WORK_MS) as download:
        page.get_by_role("link", name="Download").click(timeout=WORK_MS)
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def train(page, recipe):
    expect(page.get_by_text("Enough to try")).to_be_visible()
    choose(page, "Recipe", recipe)
    page.get_by_role("button", name=re.compile(r"Train$")).click()
    expect(page.get_by_text(f"Training on {BAY}")).to_be_visible()
    page.reload()
    expect(page.get_by_test_id("stVegaLiteChart").first).to_be_visible(timeout=WORK_MS)
    verdict = "bay-x-y-b-1 is better than yolo11n on the held-out 5 frames with 40 people."
    expect(page.get_by_text(verdict)).to_be_visible(timeout=WORK_MS)
    expect(page.get_by_label("People gained").locator("img").first).not_to_have_js_property("naturalWidth", 0)


def adopt_and_use(page, store):
    assert model_choice.chosen(store, BAY) == "yolo11n"
    page.get_by_role("button", name="Adopt").click()
    expect(page.get_by_text(f"In use for: {BAY}")).to_be_visible()
    assert model_choice.chosen(store, "Another") == "yolo11n"
    page.get_by_role("link", name="Add footage, or run it again").click()
    expect(page.get_by_text("This collection's model")).to_be_visible()
    page.get_by_role("tab", name="Run again").click()
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("34 analysed. Model: bay-x-y-b-1")).to_be_visible(timeout=WORK_MS)


def roll_back_and_delete(page, store):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == model_choice.file_of(store, "bay-x-y-b-1").read_bytes()
    page.get_by_role("button", name="Roll back").first.click()
    expect(page.get_by_text("yolo11n (the default)")).to_have_count(3)
    assert model_choice.chosen(store, BAY) == "yolo11n"
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("This is the stock model")).to_be_visible()
