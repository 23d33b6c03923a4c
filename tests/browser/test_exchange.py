import zipfile

import pytest
from PIL import Image
from PIL.ExifTags import IFD
from playwright.sync_api import expect

from cli.main import main
from storage.queries.labels import imported
from workflows import library


def test_a_folder_is_shown_imported_and_downloaded(app, page, tmp_path):
    folder = tmp_path / "Plage d'été"
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for name, rows in {"a": "1 1 0.5 0.5 0.1 0.2\n0 0 0.2 0.2 0.1 0.1\n", "b": "1 0.5\n"}.items():
        Image.new("RGB", (64, 48), (ord(name), 0, 0)).save(folder / f"images/{name}.png")
        (folder / f"labels/{name}.txt").write_text(rows)
    (folder / "classes.txt").write_text("![boat](x)\nswimmer\n")

    page.goto(f"{app.url}/import")
    page.locator("input[webkitdirectory]").set_input_files(folder)
    expect(page.get_by_text("labels/a.txt, line 1, can be read in two ways")).to_be_visible()
    page.get_by_role("button", name="The class, a track, then a box").dblclick()
    expect(page.get_by_text("labels/b.txt, line 1")).to_be_visible()
    expect(page.get_by_text("images/a.png: 2 labels. Close up: swimmer")).to_be_visible()
    expect(page.get_by_test_id("stImage").locator("img")).to_have_js_property("naturalWidth", 600)
    expect(page.get_by_text("kept as they are: ![boat](x) (1)")).to_be_visible()
    page.get_by_text("Verified", exact=True).click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("1 complete, 1 to check")).to_be_visible()

    page.goto(f"{app.url}/export")
    page.get_by_role("radio", name="YOLO").click()
    expect(page.get_by_text("YOLO has no ignore regions")).to_be_visible()
    expect(page.get_by_text("Left out: 1 untouched frame")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as zipped:
        rows = zipped.read("all-collections-yolo/labels/a.txt").split()
    assert list(map(float, rows)) == [1, 0.5, 0.5, 0.1, 0.2, 0, 0.2, 0.2, 0.1, 0.1]


@pytest.mark.slow
def test_confirmed_labels_and_positions_stay_put_unless_asked(app, page, store, shared, tmp_path, monkeypatch):
    def data_set(name, people):
        (folder := tmp_path / name).mkdir()
        (folder / "a.jpg").write_bytes(photo)
        (folder / "a.txt").write_text("".join(f"0 0.{place + 1} 0.5 0.01 0.02\n" for place in range(people)))
        (folder / "classes.txt").write_text("person")
        return folder

    def confirmed():
        with store.db.read() as db:
            return sum(box.shown and box.state == "confirmed" for box in imported.boxes_of(db, 1))

    photo = (shared / "files/drone/survey/DJI_0018.JPG").read_bytes()
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    main(["import", str(data_set("Survey", 3)), "--verified"])
    page.goto(f"{app.url}/import")
    for name, choice, outcome, left in (("B", None, "Kept 2", 3), ("C", "Replace 2 confirmed labels", "Replaced 2", 1)):
        page.locator("input[webkitdirectory]").set_input_files(data_set(name, 1))
        expect(page.get_by_role("radio", name="Keep them")).to_be_checked()
        expect(page.get_by_text("This set lacks 2 of the confirmed labels").first).to_contain_text("Survey (2)")
        if choice:
            page.get_by_text(choice).click()
        page.get_by_role("textbox", name="Collection").fill(f"{name} typed")
        page.get_by_role("button", name="Import", exact=True).dblclick()
        expect(page.get_by_text(f"{outcome} confirmed labels")).to_be_visible()
        assert confirmed() == left
    assert list(library.collections(store).values()) == ["C typed", "B typed", "Survey"]

    main(["import", str(tmp_path / "Survey"), "--verified"])
    page.goto(f"{app.url}/export")
    for count, keeps in enumerate((False, True), 1):
        if keeps:
            page.get_by_text("Keep the GPS position").click()
        page.get_by_role("button", name="Export").click()
        expect(links := page.get_by_role("link", name="Download")).to_have_count(count)
        with page.expect_download() as download:
            links.first.click()
        with zipfile.ZipFile(download.value.path()) as zipped, zipped.open("all-collections-coco/images/a.jpg") as file:
            assert bool(Image.open(file).getexif().get_ifd(IFD.GPSInfo)) == keeps
