import stat
import zipfile

import pytest

from base import zips
from training.datasets import archive
from training.datasets.model import DatasetError


def unpack(tmp_path, entries, edit=lambda content: content):
    path, folder = tmp_path / "set.zip", tmp_path / "in" / "set"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in entries.items():
            zipped.writestr(name, content)
    path.write_bytes(edit(path.read_bytes()))
    folder.mkdir(parents=True)
    archive.unpack(path, folder)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_names_from_windows_and_macos(tmp_path):
    entries = {"a\\b.txt": "1", "__MACOSX/a/._b.txt": "2", "cafXX.txt": "3", "empty/": ""}
    found = unpack(tmp_path, entries, lambda content: content.replace(b"cafXX", "café".encode()))
    assert found == {"a/b.txt": "1", "café.txt": "3"}


@pytest.mark.parametrize("name", ["../a", "a/../../b", "..\\a", "{}/a", "C:\\a"])
def test_nothing_is_written_if_an_entry_points_outside(tmp_path, name):
    with pytest.raises(DatasetError, match="outside its folder"):
        unpack(tmp_path, {"first": "", name.format(tmp_path): ""})
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == ["set.zip"]


def test_a_link_becomes_a_plain_file(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert unpack(tmp_path, {link: "../../set.zip"}) == {"link": "../../set.zip"}


def test_expansion_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "ALWAYS_ALLOWED_BYTES", 10**6)
    with pytest.raises(DatasetError, match="expands to 3 MB, over the limit of 1 MB"):
        unpack(tmp_path, {"a": "0" * 3 * 10**6})


def test_an_entry_cannot_outgrow_the_size_that_it_declares(tmp_path):
    true, false = ((size).to_bytes(4, "little") for size in (10**6, 10))
    with pytest.raises(DatasetError, match="damaged"):
        unpack(tmp_path, {"a": "0" * 10**6}, lambda content: content.replace(true, false))
    assert (tmp_path / "in/set/a").stat().st_size <= 10
