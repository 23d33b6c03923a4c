import zipfile

import pytest

from base.errors import BadRequest
from cli.options.train import STARTERS
from detector.crops import png
from tests.support.fixtures import painted
from tests.support.learning import SIZE, blocks, served
from workflows.labelled import on_disk, starters

VOC = """<annotation><filename>{0}.png</filename><object><name>{1}</name>
<bndbox><xmin>11</xmin><ymin>11</ymin><xmax>18</xmax><ymax>26</ymax></bndbox></object></annotation>"""


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder that is served in the publishers' place, and the paths asked of it."""
    (folder := tmp_path / "mirror").mkdir()
    with served(folder) as (url, asked):
        monkeypatch.setenv("TINYSPOT_DATASET_MIRROR", url)
        monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder, asked


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def picture(number):
    return png(painted(SIZE, blocks(number)))


def fetched(name, tmp_path):
    return on_disk.for_training({"train": starters.folder_of(name, None, lambda *_: None)}, None, tmp_path / "scratch")


def test_the_command_offers_every_starter():
    assert tuple(starters.STARTERS) == STARTERS


def test_visdrone_is_downloaded_once_and_keeps_its_parts(mirror, tmp_path):
    folder, asked = mirror
    rows = "10,10,8,16,1,1,0,0\n30,10,8,16,1,2,0,0\n50,10,30,16,1,4,0,0\n90,10,40,40,0,0,0,0\n"
    for number, part in enumerate(("train", "val", "test-dev")):
        top, stem = f"VisDrone2019-DET-{part}/" if number < 2 else "", f"000000{number}_1"
        files = {f"{top}images/{stem}.png": picture(number), f"{top}annotations/{stem}.txt": rows}
        write_zip(folder / f"VisDrone2019-DET-{part}.zip", files)
    for _ in range(2):
        pictures = fetched("visdrone", tmp_path).pictures
        found = {picture.part: (len(picture.example.people), len(picture.example.ignore)) for picture in pictures}
        assert found == {"train": (2, 1), "val": (2, 1), "test": (2, 1)}
    assert len(asked) == 3


def test_of_hit_uav_only_the_upright_boxes_are_read(mirror, tmp_path):
    files = {}
    for version in ("normal_xml", "rotate_xml"):
        for number, (part, name) in enumerate({"train": "Person", "val": "DontCare", "test": "Car"}.items()):
            files[f"HIT-UAV/{version}/JPEGImages/{number}.png"] = picture(number)
            files[f"HIT-UAV/{version}/Annotations/{number}.xml"] = VOC.format(number, name)
            files[f"HIT-UAV/{version}/ImageSets/Main/{part}.txt"] = str(number)
    write_zip(mirror[0] / "HIT-UAV.zip", files)
    pictures = fetched("hit-uav", tmp_path).pictures
    found = [(picture.part, len(picture.example.people), len(picture.example.ignore)) for picture in pictures]
    assert found == [("train", 1, 0), ("val", 0, 1), ("test", 0, 0)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "HTTP 404"), (b"<html>Sign in</html>", "is not a zip"), (b"x" * 3000, "the limit"), ("../a", "outside")],
    ids=["missing", "a page", "too large", "a way out"],
)
def test_a_bad_download_says_why_and_leaves_nothing(mirror, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(starters, "MAX_ZIP_BYTES", 2000)
    if isinstance(content, str):
        write_zip(mirror[0] / "HIT-UAV.zip", {content: ""})
    elif content:
        (mirror[0] / "HIT-UAV.zip").write_bytes(content)
    with pytest.raises(BadRequest, match=f"{cause}.* give its folder"):
        fetched("hit-uav", tmp_path)
    assert {path.name for path in (tmp_path / "cache/datasets/hit-uav").iterdir()} <= {".lock"}
