import errno
import fcntl
import math
import os

import pytest

from base import files
from tests.support.windows import held_open

F_FULLFSYNC = 51


@pytest.fixture
def target(tmp_path):
    (tmp_path / "a").write_text("old")
    return tmp_path / "a"


def test_a_failed_write_leaves_the_old_file_alone(target):
    with pytest.raises(KeyError), files.atomic_write(target) as partial:
        partial.write_text("half")
        raise KeyError
    assert (list(target.parent.iterdir()), target.read_text()) == ([target], "old")


def test_concurrent_writers_do_not_mix(target):
    with files.atomic_write(target, concurrent=True) as first, files.atomic_write(target, concurrent=True) as second:
        first.write_text("first")
        second.write_text("second")
    assert (list(target.parent.iterdir()), target.read_text()) == ([target], "first")


@pytest.mark.parametrize("system", ["linux", "macos", "macos, on a share"])
def test_the_file_is_flushed_then_renamed_and_then_its_folder_is_flushed(target, monkeypatch, system):
    flushed = []

    def note(how, descriptor):
        flushed.append((how, os.fstat(descriptor).st_ino, target.read_text()))

    def control(descriptor, command):
        if system != "macos":
            raise OSError(errno.ENOTSUP, "Operation not supported")
        note(command, descriptor)

    monkeypatch.setattr(os, "fsync", lambda descriptor: note("fsync", descriptor))
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", None if system == "linux" else F_FULLFSYNC, raising=False)
    files.write_bytes(target, b"new")
    how = F_FULLFSYNC if system == "macos" else "fsync"
    assert flushed == [(how, target.stat().st_ino, "old"), (how, target.parent.stat().st_ino, "new")]


def test_on_windows_a_reader_is_waited_for(target, monkeypatch):
    held = held_open(monkeypatch)
    held[target] = 2
    files.write_bytes(target, b"new")
    assert target.read_text() == "new"
    held[target] = math.inf
    with pytest.raises(PermissionError):
        files.write_bytes(target, b"newer")
    assert not files.delete(target) and not files.delete(target.parent)
    assert (list(target.parent.iterdir()), target.read_text()) == ([target], "new")
    held[target] = 2
    assert files.delete(target) and not target.exists()


def test_on_windows_progress_is_skipped_while_it_is_read(target, monkeypatch):
    held_open(monkeypatch)[target] = 1
    files.write_progress(target, "1")
    assert target.read_text() == "old"
    files.write_progress(target, "2")
    assert (list(target.parent.iterdir()), target.read_text()) == ([target], "2")
