import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose
from tests.support.learning import brief_recipe, photo
from tests.support.studied import as_published, design_of, finished_study, made_up_runs
from workflows.studies import studies

NAME = "Bay ![x](y) <b>"
STUDY_MS = 600_000


@pytest.mark.slow
def test_a_finished_study_is_shown_downloaded_and_removed(store, app, page):
    design = design_of(title=NAME)
    finished_study(store, design, made_up_runs(design, as_published))
    page.goto(f"{app.url}/studies")
    expect(page.get_by_text(NAME, exact=True)).to_be_visible()
    expect(page.get_by_text(re.compile(r"AP50 was 0\.1\d\d higher with pretrained on than off"))).to_be_visible()
    expect(page.get_by_text("AP50 by epoch", exact=True)).to_be_visible()
    page.get_by_role("tab", name="Box and interaction plots").click()
    expect(page.get_by_text("By accumulation", exact=True)).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    assert "Segmented regression" in Path(download.value.path()).read_text(encoding="utf-8")

    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Delete the study").click()
    expect(page.get_by_text("Choose the pictures and a factor")).to_be_visible()
    assert studies.listed(store) == []


@pytest.mark.slow
def test_the_worker_does_a_study_that_the_page_started(store, app, page):
    for number in range(12):
        photo(store, number, NAME)
    recipe = brief_recipe(store, 1)
    page.goto(f"{app.url}/studies")
    choose(page, "Recipe", recipe)
    for label, value in (("Seeds", "1"), ("Epochs", "1"), ("Samples an epoch", "8")):
        page.get_by_role("spinbutton", name=label, exact=True).fill(value)
        page.keyboard.press("Enter")
    expect(page.get_by_text("2 runs: 2 augmentation x 1 seed. Each has 1 epoch of 8 samples.")).to_be_visible()
    page.get_by_role("button", name="Start the study").click()
    expect(page.get_by_text("You can close this page meanwhile.")).to_be_visible()
    page.reload()
    expect(page.get_by_text("2 of 2 runs, from yolo11n.")).to_be_visible(timeout=STUDY_MS)
    expect(page.get_by_text(f"augmentation on {NAME}", exact=True)).to_be_visible()
