import re

import pytest
from playwright.sync_api import expect

from storage.queries.labels import imported
from storage.schema import corners_of
from tests.support.audited import LABELS, LOOSE, PEOPLE, SPURIOUS, audited, import_labels
from tests.support.fixtures import eventually
from workflows.audit.running import people_among

MARKUP = "<img src=x> ![x](y)"


def test_one_key_takes_a_fix_and_each_can_be_taken_back(store, tmp_path, app, page):
    survey = audited(store, tmp_path / "set", capture=MARKUP)

    def labels_become(boxes):
        def now():
            with store.db.read() as db:
                return sorted(map(corners_of, people_among(imported.boxes_of(db, survey.frame))))

        eventually(lambda: now() == sorted(boxes))

    def press_on(kind, caption):
        card = page.locator(f".card[data-kind={kind}]")
        page.keyboard.press(card.locator("kbd").inner_text())
        expect(card).to_contain_text(caption)

    page.goto(f"{app.url}/audit")
    expect(page.locator(".card")).to_have_count(4)
    for picture in page.locator(".card img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".card[data-kind=loose]").locator(".labelled, .suggested")).to_have_count(2)
    press_on("loose", "Moved")
    labels_become([PEOPLE[0], *LABELS[1:]])
    press_on("loose", "As it was")
    labels_become([LOOSE, *LABELS[1:]])
    page.keyboard.press("Control+Z")
    press_on("missing", "Added")
    press_on("duplicate", "One kept")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No suspects are left")).to_be_visible()
    labels_become([*PEOPLE, SPURIOUS])

    page.keyboard.press("Control+Z")
    expect(page.get_by_test_id("left")).to_have_text("1 open")
    # A server that fails says where its log is, and the fix is sent again.
    page.route("**/submit", lambda route: route.fulfill(status=500, json={"error": "See the log."}))
    page.keyboard.press("Shift+Enter")
    expect(page.get_by_test_id("saving")).to_have_attribute("title", re.compile("^See the log"))
    page.unroute("**/submit")
    labels_become(PEOPLE)
    page.get_by_role("button", name="See the summary").click()
    expect(page.get_by_text("1 error found")).to_have_count(4)
    expect(page.locator("tbody th")).to_have_text(MARKUP)


@pytest.mark.slow
def test_one_button_runs_the_model_and_the_audit(store, tmp_path, app, page):
    import_labels(store, tmp_path / "set")
    page.goto(f"{app.url}/audit")
    page.get_by_role("button", name="Run the audit").click()
    # A real model takes painted blocks for nobody, and must say so, not blame the labels.
    expect(page.get_by_test_id("blind")).to_contain_text("The model cannot see")
    expect(page.locator(".card[data-kind=duplicate]")).to_have_count(1)
    expect(page.locator(".card[data-kind=spurious]")).to_have_count(0)
