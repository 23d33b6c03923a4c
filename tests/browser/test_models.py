"""Models change only when asked, as shown, and once. What is set for one collection stays out of the next."""

import re

import pytest
from playwright.sync_api import expect

from storage.queries import tasks as stored_tasks
from tests.browser.driving import checked_page, choose, slide
from tests.browser.test_refreshes import LATE_RUNS, QUICK_TIMERS
from tests.support.learning import made_up_model, photo
from workflows import confidence, model_choice, tasks
from workflows.compare import task as comparisons
from workflows.train import registry, request, trainings


def in_use(store):
    return [choice.name for choice in model_choice.choices(store).values()]


def test_an_upload_is_checked_and_adopted_only_when_asked(store, app, page, weights_folder):
    photo(store, 0), photo(store, 1, "Park")
    page.add_init_script(QUICK_TIMERS + LATE_RUNS)
    page.goto(f"{app.url}/?target=Beach")
    choose(page, "Detail", "finest")
    page.get_by_text("Use your own model").click()
    chooser = page.get_by_test_id("stSidebar").locator("input[type=file]")
    chooser.set_input_files({"name": "notes.pt", "mimeType": "text/plain", "buffer": b"not a model"})
    expect(page.get_by_role("alert")).to_contain_text("notes.pt is damaged")
    assert registry.listed(store) == []

    chooser.set_input_files(weights_folder / "yolo11n.pt")
    expect(page.get_by_text("It will be used for “Beach”.")).to_be_visible()
    assert in_use(store) == ["yolo11n"] * 3
    page.get_by_role("button", name="Adopt").click()
    expect(page.get_by_role("combobox", name="This collection's model")).to_have_value("yolo11n-1")
    expect(page.get_by_role("combobox", name="Detail")).to_have_value("finest")
    assert in_use(store) == ["yolo11n", "yolo11n", "yolo11n-1"]

    choose(page, "This collection's model", "yolo11n")
    expect(page.get_by_text("yolo11n-1 works. Nothing uses it yet.")).to_be_visible()
    assert in_use(store) == ["yolo11n"] * 3


def failed(store, task_id):
    with store.db.write() as db:
        stored_tasks.change_waiting(db, task_id, state="failed", error="Memory ran out.")
    return task_id


@pytest.mark.slow
def test_a_stale_tab_does_nothing_more_and_train_says_what_holds(store, app, browser, page):
    beach = photo(store, 0).collection
    first, second = made_up_model(store, "not better"), made_up_model(store, "not better")
    for model in (second, first):
        model_choice.choose(store, model.name, beach)
    with store.db.write() as db:
        for title in ("Older", "Newer"):
            stored_tasks.create(db, kind=comparisons.KIND, title=title, asked={}, state="failed", error="Stopped.")
    with checked_page(browser) as stale:
        for path, button, after in (("models", "Roll back", "to yolo11n"), ("compare", "Remove", "models on Older")):
            for tab in (page, stale):
                tab.goto(f"{app.url}/{path}")
                expect(tab.get_by_role("button", name=button).first).to_be_visible()
            for tab in (page, stale):
                tab.get_by_role("button", name=button).first.click()
                if button == "Remove" and tab is page:
                    tab.get_by_role("button", name="Delete the comparison").click()
                expect(tab.get_by_text(re.compile(f"{after}\\s*$"))).to_be_visible()
    assert (in_use(store), [each.title for each in comparisons.listed(store)]) == (["yolo11n", second.name], ["Older"])

    # Made as a command's, so that the worker leaves it until it is resumed.
    task_id = failed(
        store, trainings.start(store, request.make(store, request.TrainingData([beach]), "quick"), by_command=True)
    )
    (state := tasks.folder_of(store, task_id) / trainings.WORK / trainings.STATE).mkdir(parents=True)
    (state / "saved.state").touch()
    page.goto(f"{app.url}/train")
    expect(page.get_by_text("In use for: Beach")).to_be_visible()
    expect(page.get_by_text("nothing has changed")).to_have_count(0)
    expect(page.get_by_text("What it has learnt so far is kept.")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Cancel").wait_for()
    assert [(each.id, each.error, each.by_command) for each in trainings.unfinished(store)] == [(task_id, None, False)]
    tasks.remove(store, task_id)


@pytest.mark.slow
def test_each_collection_starts_at_its_own_threshold(store, app, page, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    beach, _ = photo(store, 0).collection, photo(store, 1, "Park")
    confidence.use(store, confidence.model_of(store, beach), beach, 0.6)

    def shows(value):
        expect(page.get_by_test_id("stSlider").first.get_by_test_id("stSliderThumbValue")).to_have_text(value)

    for path in ("map", "review"):
        page.goto(f"{app.url}/{path}?collection=Park&confidence=0.4")
        shows("0.40")
        for name, value in (("Beach", "0.60"), ("Park", "0.25"), ("Beach", "0.60")):
            choose(page, "Collection", name)
            shows(value)
            expect(page).to_have_url(f"{app.url}/{path}?collection={name}")
    slide(page, "Confidence", "ArrowRight", 1)
    expect(page).to_have_url(re.compile(r"confidence=0\.61"))

    page.get_by_role("link", name="Gallery", exact=True).click()
    expect(page.get_by_role("combobox", name="Verdict")).to_be_visible()
    confidence.use(store, confidence.model_of(store, beach), beach, 0.5)
    page.get_by_role("link", name="Review", exact=True).click()
    shows("0.50")
