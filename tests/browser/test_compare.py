import re
import shutil

from playwright.sync_api import expect

from benchmarks.live_app import LiveApp
from models.tuning import Tuning, write_tuning
from storage.media import hashed
from tests.browser.driving import choose
from tests.learning import photo
from tests.street import street
from workflows import confidence
from workflows.learn import kept

NAME = "Bay ![x](y) <b>"
COMPARING_MS = 240_000


def test_compare_two_models_and_use_the_best_threshold(store, weights_folder, page, tmp_path):
    tuned = shutil.copyfile(weights_folder / "yolo11n.pt", tmp_path / "tuned.pt")
    write_tuning(tuned, Tuning(network="stock", enlargement=1, largest_px=30))
    kept.keep(store, tuned.read_bytes(), "tuned")
    collection = photo(store, 0, complete=False).collection
    with LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder), "TINYSPOT_ENGINE": "pytorch"}) as app:
        page.goto(f"{app.url}/compare")
        page.get_by_label("Folder or zip").fill(str(street(tmp_path / NAME)))
        choose(page, "Detail", "640")
        page.get_by_role("button", name=re.compile(r"Compare$")).click()
        expect(page.get_by_text(f"Comparing models on {NAME}")).to_be_visible()
        # One that nothing passes, so that there is a better one to offer.
        confidence.use(store, hashed(weights_folder / "yolo11n.pt").sha256, None, 1.0)
        page.reload()
        expect(page.get_by_text("6 people in 2 pictures, at detail 640")).to_be_visible(timeout=COMPARING_MS)
        expect(page.get_by_text("There is too little footage to tell")).to_be_visible()
        expect(page.get_by_role("row", name=re.compile(r"^AP50 0\.\d{3} 0\.\d{3}$"))).to_be_visible()

        page.get_by_role("tab", name="Pictures").click()
        side = page.locator(".pane").first
        expect(side.locator(".stage")).to_have_attribute("data-sharp", "true")
        expect(side.get_by_test_id("hits")).to_have_text(re.compile(r"^[1-3] hit"))
        side.get_by_label("Confidence").fill("1")
        expect(side.locator(".legend")).to_have_text("0 hits3 misses0 false alarms")

        page.get_by_role("tab", name="Curves and threshold").click()
        expect(page.get_by_test_id("stVegaLiteChart").first).to_be_visible()
        page.get_by_role("button", name=re.compile(r"^Use 0")).first.click()
        expect(page.get_by_text(re.compile(r"^yolo11n uses 0.*its best F1"))).to_be_visible()
        best = confidence.of_collection(store, collection)
        page.goto(f"{app.url}/review")
        expect(page.get_by_test_id("stSlider").first).to_contain_text(f"{best:.2f}")
