"""Work in one place changes no other, and what is on screen is what is used."""

import base64
import re

import pytest
from playwright.sync_api import expect

from storage import schema
from storage.queries import jobs as stored_jobs
from storage.queries.video import recordings
from tests.browser.driving import checked_page, choose
from tests.faults.running import count, write_photos
from tests.support.fixtures import eventually, record, seed
from tests.workflows.test_backlog import killed_halfway, walker
from workflows import library
from workflows.video import zones

DROP = """(content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))], "a.png"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def draw_zone(page, left):
    page.get_by_role("button", name="Watch a zone").click()
    view = page.get_by_test_id("view").bounding_box()
    for x, y in ((left, 0.1), (left + 0.3, 0.1), (left + 0.3, 0.9)):
        page.mouse.click(view["x"] + x * view["width"], view["y"] + y * view["height"])
    page.keyboard.press("Enter")


def test_zones_from_two_tabs_and_a_start_that_is_edited(store, app, page, browser):
    record(store, {1: walker}, name="gate.mp4")
    yard = record(store, {1: walker}, name="yard.mp4", modified=1_780_000_005)
    with checked_page(browser) as other:
        page.goto(f"{app.url}/events?recording={yard.source}")
        expect(page).to_have_url(re.compile(f"camera={yard.source}"))
        other.goto(page.url)
        for tab in (page, other):
            expect(tab.get_by_test_id("scope")).to_contain_text("one of 2 timelines")
            expect(tab.get_by_role("combobox", name="Camera")).to_have_value(re.compile("yard"))
            expect(tab.get_by_test_id("events")).to_contain_text("Whole view")
        draw_zone(page, 0.1)
        expect(page.get_by_label("Zone name")).to_have_count(1)
        draw_zone(other, 0.5)
        expect(other.get_by_label("Zone name")).to_have_count(2)
        page.get_by_label("Zone name").fill("Path")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Zone name")).to_have_count(2)
        other.get_by_role("button", name="Delete").last.dblclick()
        expect(other.get_by_role("dialog")).to_contain_text("This cannot be undone.")
        other.get_by_role("button", name="Delete the zone").press("Enter")
        expect(other.get_by_label("Zone name")).to_have_count(1)
    with store.db.read() as db:
        before = recordings.get(db, yard.source)
    assert [zone.name for zone in zones.listed(store, before.camera_id)] == ["Path"]

    def edit(typed, zone, says, title):
        page.get_by_role("button", name="Edit start time").click()
        if typed:
            page.get_by_label("Started").fill(typed)
        page.get_by_role("combobox", name="Time zone").fill(zone)
        page.get_by_role("option", name=zone, exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile(f"{says}.*{zone}"))
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_role("combobox", name="Camera")).to_have_value(re.compile(f"{title} · yard"))

    page.get_by_role("button", name="Edit start time").click()
    page.get_by_label("Started").fill("soon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Write the start as")
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    edit("", "Asia/Tokyo", "does not move", "2026-05-29 05:26")
    with store.db.read() as db:
        assert recordings.get(db, yard.source).started_at == before.started_at
    edit("2026-01-01 08:30:00", "Europe/Oslo", "earlier", "2026-01-01 08:30")

    # The app's worker finishes what a kill left.
    with killed_halfway():
        library.delete(store, yard.collection, None)
    eventually(lambda: not count(store, schema.sources))


@pytest.mark.slow
def test_add_footage_keeps_its_tab_and_takes_what_is_typed_without_enter(store, app, page, tmp_path):
    photo = write_photos(tmp_path / "photos", 1) / "000.png"
    page.goto(app.url)
    page.get_by_role("tab", name="Run again").click()
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("That collection has no photos or videos yet.")).to_be_visible()
    seed(store, [], collection="Again")
    seed(store, [], collection="Newer")
    page.get_by_role("tab", name="Upload").click()
    choose(page, "Detail", "640")

    def run_again():
        page.get_by_role("tab", name="Run again").click()
        expect(page.get_by_role("combobox", name="Collection", exact=True)).to_have_value("Again")
        page.get_by_role("button", name="Run again").click()

    def lands_in(name, start):
        done = count(store, schema.jobs)
        page.get_by_role("textbox", name="Collection").fill(name)
        start()
        eventually(lambda: count(store, schema.jobs) > done)
        with store.db.read() as db:
            job = stored_jobs.get(db, done + 1)
        assert job.collection == name
        return job

    lands_in("Again", run_again)
    page.get_by_role("tab", name="Folder on").click()
    expect(page.get_by_role("textbox", name="Collection")).to_have_value("Again")
    page.get_by_label("Folder or file").fill(str(photo))
    lands_in("Folder", page.get_by_role("button", name="Find people").click)
    page.get_by_role("textbox", name="From", exact=True).fill("soon")
    page.get_by_role("button", name="Find people").click()
    expect(page.get_by_text("Write a time into the video")).to_be_visible()
    page.get_by_role("textbox", name="From", exact=True).fill("0:05")
    assert lands_in("Ranged", page.get_by_role("button", name="Find people").click).start_s == 5
    page.get_by_role("tab", name="Upload").click()
    lands_in("Chosen", lambda: page.locator("input[type=file][multiple]:not([accept])").set_input_files(photo))

    def drop():
        page.get_by_role("textbox", name="To", exact=True).fill("1:30")
        page.evaluate(DROP, base64.b64encode(photo.read_bytes()).decode())

    assert lands_in("Dropped", drop).end_s == 90
