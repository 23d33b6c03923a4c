"""Real footage as Chromium's fake camera, through WebRTC, to the gallery."""

import re
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.support.live_app import launch_chromium
from storage.queries.video import recordings
from tests.browser.camera import camera_flags, press
from tests.browser.driving import checked_page, saved
from tests.browser.network import NAMES
from tests.support.fixtures import record
from workflows.footage import pixels
from workflows.video import zones

# Shows our code the camera's frame as it is for an instant on a busy machine: with no elements yet.
UNPARSED = """
if (frameElement) for (const part of ["head", "body", "documentElement"]) {
  const { get } = Object.getOwnPropertyDescriptor(Document.prototype, part);
  const byOurPage = () => new Error().stack.includes("/live/webcam.js");
  Object.defineProperty(Document.prototype, part, { get() { return byOurPage() ? null : get.call(this); } });
}
"""
KEEP_CONNECTION = """{
  const { createOffer } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.createOffer = function () { return createOffer.call(top.connection = this); };
}"""


@contextmanager
def live_page(playwright, app, *flags, script=""):
    with launch_chromium(playwright, NAMES, *flags) as browser, checked_page(browser) as page:
        page.add_init_script(script)
        page.goto(f"{app.url}/live")
        yield page


def test_a_webcam_person_is_seen_confirmed_and_found_in_the_gallery(playwright, app, store, shared, tmp_path):
    with store.db.write() as db:
        camera = recordings.camera_named(db, "Webcam")
    zones.save(
        store, camera, [zones.Zone(name="<b>Shop", watched=True, points=[(0.3, 0.5), (1, 0.5), (1, 1), (0.3, 1)])]
    )
    with live_page(playwright, app, *camera_flags(shared, tmp_path, (1920, 1080))) as page:
        press(page, "Start camera")
        facts, picture = page.get_by_test_id("live-facts"), page.get_by_test_id("live-picture")
        expect(facts).to_contain_text(re.compile(r"[3-9] people · .* a second · 1920 . 1080"), timeout=90_000)
        expect(picture).to_have_attribute("data-boxes", re.compile("[3-9]"))
        expect(page.get_by_test_id("live-alerts")).to_contain_text("Webcam: someone entered <b>Shop")

        slider = page.get_by_role("slider", name="Confidence")
        slider.fill("0.95")
        assert picture.get_attribute("data-boxes") == "0"
        slider.fill("0.5")
        page.get_by_test_id("live-people").get_by_role("button", name="Confirm").first.click()
        saved(page)

        press(page, "Stop camera")
        expect(page.get_by_text("No camera is being watched")).to_be_visible()
        expect(page.get_by_test_id("live-alarms")).to_be_empty()
        page.goto(f"{app.url}/gallery")
        expect(page.locator('.card[data-state="confirmed"]')).to_have_count(1)
    with store.db.read() as db:
        (recording,) = recordings.listed(db, None)
        frame = recordings.frames_between(db, recording.id)[0]
    assert pixels.of_frame(store, frame.id).shape == (1080, 1920, 3)


@pytest.mark.slow
def test_leaving_with_the_webcam_on_asks_first_and_loses_no_alert(playwright, app, shared, tmp_path):
    with live_page(playwright, app, *camera_flags(shared, tmp_path, (640, 360))) as page:
        menu = page.get_by_test_id("stTopNavLink")
        for title in ("Gallery", "Live"):
            menu.get_by_text(title).click()
            page.wait_for_url(f"**/{title.lower()}*")
        press(page, "Start camera")
        alerts, question = page.get_by_test_id("live-alerts"), page.get_by_role("dialog")
        expect(alerts).to_contain_text("Webcam: someone entered Whole view", timeout=90_000)

        for leave in (lambda: page.evaluate("history.back()"), page.get_by_test_id("stLogoLink").first.click):
            leave()
            question.get_by_role("button", name="Cancel").click()
        assert page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")
        menu.get_by_text("Gallery").click()
        with page.context.expect_page() as opened:
            question.get_by_role("button", name="Open in a new tab").click()
        opened.value.wait_for_url("**/gallery*")
        opened.value.close()
        expect(page.get_by_test_id("live-facts")).to_contain_text(re.compile("[1-9] people"))
        expect(page.get_by_test_id("live-alarms")).to_be_empty()

        menu.get_by_text("Gallery").click()
        question.get_by_role("button", name="Stop the camera and leave").click()
        expect(alerts).to_have_count(0)
        menu.get_by_text("Live").click()
        expect(page.get_by_test_id("live-alarms")).to_contain_text("This browser's camera: watching stopped at")
        expect(alerts).to_contain_text("someone entered Whole view")
        alerts.get_by_role("button", name="Dismiss").click()
        expect(alerts).to_be_empty()


@pytest.mark.slow
def test_the_webcam_goes_on_after_a_short_break_in_its_connection(playwright, app, shared, tmp_path):
    with live_page(playwright, app, *camera_flags(shared, tmp_path, (640, 360)), script=KEEP_CONNECTION) as page:
        press(page, "Start camera")
        people = re.compile("[1-9] people")
        expect(page.get_by_test_id("live-facts")).to_contain_text(people, timeout=90_000)

        app.process.send_signal(signal.SIGSTOP)
        page.wait_for_function("connection.connectionState !== 'connected'")
        app.process.send_signal(signal.SIGCONT)
        page.wait_for_function("connection.connectionState === 'connected'")
        expect(page.get_by_test_id("live-alarms")).to_be_empty()
        expect(page.get_by_test_id("live-facts")).to_contain_text(people)
        press(page, "Stop camera")


@pytest.mark.slow
def test_each_way_of_having_no_camera_says_what_to_do(playwright, app):
    for flags, advice in (
        (["--use-fake-device-for-media-stream=device-count=0"], "No camera was found. Plug one in"),
        (["--use-fake-device-for-media-stream", "--deny-permission-prompts"], "The camera is blocked. Allow it"),
    ):
        with live_page(playwright, app, *flags) as page:
            press(page, "Start camera")
            expect(page.get_by_test_id("live-alarms")).to_contain_text(advice)
            raw_error = page.frame_locator("iframe[data-tuned]").locator("[role=alert]")
            expect(raw_error).to_have_count(1)
            expect(raw_error).to_be_hidden()
    with live_page(playwright, app, script="Object.defineProperty(window, 'isSecureContext', {value: false})") as page:
        expect(page.get_by_test_id("live-alarms")).to_contain_text("plain HTTP. Open tinyspot at localhost")


@pytest.mark.slow
def test_the_camera_is_tuned_though_its_frame_is_reached_before_any_of_it_is_parsed(playwright, app):
    with live_page(playwright, app, "--use-fake-device-for-media-stream=device-count=0", script=UNPARSED) as page:
        press(page, "Start camera")
        expect(page.get_by_test_id("live-alarms")).to_contain_text("No camera was found")


@pytest.mark.no_worker
def test_the_event_list_marks_unwatched_time_and_guessed_times(store, app, page):
    record(store, {1: lambda number: (10 + 30 * number, 100, 20 + 30 * number, 130, 0.8)}, analysed=range(4))
    page.goto(f"{app.url}/events")
    listed = page.get_by_test_id("events")
    expect(listed).to_contain_text("3.0 s of this timeline was not watched.")
    expect(listed.locator("tbody tr")).to_have_text(
        [re.compile("Whole view.*guessed1.5 s"), re.compile("^Not watched")]
    )
    expect(page.get_by_role("heading", name="1 event")).to_be_visible()
