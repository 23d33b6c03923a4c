import re
import shutil

import pytest
from playwright.sync_api import expect

from cli.main import main
from models.tuning import Tuning, write_tuning
from models.weights import fetch
from tests.browser.driving import choose, pans_and_zooms
from tests.support.learning import photo
from tests.support.street import street
from workflows import confidence
from workflows.train import registry

NAME = "Bay ![x](y) <b>"
COMPARING_MS = 240_000


@pytest.fixture(autouse=True)
def settings(store, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")


@pytest.mark.parametrize("started_by", ["command", pytest.param("page", marks=pytest.mark.slow)])
def test_compare_two_models_and_use_the_best_threshold(store, app, page, tmp_path, started_by):
    stock, folder = fetch("yolo11n"), str(street(tmp_path / NAME))
    file = shutil.copyfile(stock.path, tmp_path / "tuned.pt")
    write_tuning(file, Tuning(network="stock", enlargement=1, largest_px=30))
    tuned = registry.register(store, file.read_bytes(), "tuned")
    collection = photo(store, 0, complete=False).collection
    confidence.use(store, stock.sha256, None, 1.0)  # Nothing passes it, so there is a better one to offer.
    if started_by == "command":
        assert main(["evaluate", folder, "--model", "yolo11n", "--model", tuned.name, "--detail", "640"]) == 0
    page.goto(f"{app.url}/compare")
    if started_by == "page":
        page.get_by_label("Folder or zip").fill(folder)
        choose(page, "Detail", "640")
        page.get_by_role("button", name=re.compile(r"Compare$")).click()
        expect(page.get_by_text(f"Comparing models on {NAME}")).to_be_visible()
    expect(page.get_by_text(f"{NAME} 6 people in 2 pictures, at detail 640")).to_be_visible(timeout=COMPARING_MS)
    expect(page.get_by_text("There is too little footage to tell")).to_be_visible()
    expect(page.get_by_role("row", name=re.compile(r"^AP50 0\.\d{3} 0\.\d{3}$"))).to_be_visible()

    page.get_by_role("tab", name="Pictures").click()
    side = page.locator(".pane").first
    expect(side.locator(".stage")).to_have_attribute("data-sharp", "true")
    expect(side.get_by_test_id("hits")).to_have_text(re.compile(r"^[1-3] hit"))
    side.get_by_label("Confidence").fill("1")
    expect(side.locator(".legend")).to_have_text("0 hits3 misses0 false alarms")
    pans_and_zooms(page, side.locator("canvas"), page.locator(".stage").last)

    page.get_by_role("tab", name="Curves and threshold").click()
    expect(page.get_by_test_id("stVegaLiteChart").first).to_be_visible()
    page.get_by_role("button", name=re.compile(r"^Use 0")).first.click()
    expect(page.get_by_text(re.compile(r"^yolo11n uses 0.*its best F1"))).to_be_visible()
    page.get_by_role("link", name="Review").click()
    best = confidence.of_collection(store, collection)
    expect(page.get_by_test_id("stSlider").first).to_contain_text(f"{best:.2f}")
