import pytest
from playwright.sync_api import expect, sync_playwright

from base import logs
from benchmarks.support.live_app import chromium_path, launch_chromium
from tests.conftest import need
from tests.support.fixtures import eventually, seed
from tests.support.team import visitor, without_worker


@pytest.mark.slow
def test_a_page_and_a_route_that_fail_say_where_the_log_is(store, tmp_path):
    need(chromium_path(), "Chromium is not here")
    seed(store, [(10, 10, 16, 24, 0.5)])
    with store.db.write() as db:
        db.exec_driver_sql("ALTER TABLE frames RENAME TO lost")
    told, file = f"Something went wrong. {logs.details(store.folder)}", store.folder / logs.FOLDER / logs.FILE
    with without_worker(store) as app, visitor(app) as client, sync_playwright() as playwright:
        answer = client.post("/tinyspot/frame", json={"id": 1})
        assert (answer.status_code, answer.json()) == (500, {"error": told})
        eventually(lambda: "no such table: frames" in file.read_text())
        page = launch_chromium(playwright).new_page()
        page.goto(f"{app.url}/overview")
        expect(page.locator(".unforeseen")).to_have_text(told, timeout=60_000)
        assert "A page failed.\n    Traceback" in file.read_text()
