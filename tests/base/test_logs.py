import logging
import subprocess
import sys
import threading

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from base import logs
from base.logs import log
from cli.main import main


def logged(folder):
    return (folder / logs.FOLDER / logs.FILE).read_text()


WRITER = """
import sys
from pathlib import Path
from base import logs

logs.MAX_BYTES, logs.OLDER_FILES, logs.LOCK_WAIT_S = 2000, int(sys.argv[3]), 600
with logs.logging_to(Path(sys.argv[1]), "writer"):
    for number in range(100):
        logs.log.info("%s-%d", sys.argv[2], number)
"""


def test_several_processes_rotate_it_and_lose_no_line_but_the_oldest(store):
    def write(names, older_files):
        for each in [subprocess.Popen([sys.executable, "-c", WRITER, store.folder, n, older_files]) for n in names]:
            assert each.wait() == 0
        return list((store.folder / logs.FOLDER).glob(f"{logs.FILE}*"))

    files = write("a", "1")
    assert (len(files), logged(store.folder).split()[-1]) == (2, "a-99")
    files = write("bcd", "30")
    lines = [line.split()[-1] for file in files for line in file.read_text().splitlines()]
    assert sorted(line for line in lines if line[0] != "a") == sorted(f"{n}-{i}" for n in "bcd" for i in range(100))
    assert "a-0" not in lines and all(file.stat().st_size < 2100 for file in files)


def test_no_password_gets_in_by_a_message_a_library_or_a_traceback(store, monkeypatch, capsys):
    monkeypatch.setattr(logs, "_secrets", set())
    monkeypatch.setenv("TINYSPOT_DATABASE_URL", "postgresql://ann:s3cret%40db@server/spot")
    leaks = [
        "rtsp://ann:s3cret@cam:554/a",
        "rtsp://ann:a@s3cret@cam:554",
        "'http://cam:554/s3cret/video?pwd=s3cret'",
        "/tinyspot/?token=s3cret",
        "host=server password='my s3cret'",
        {"password": "my s3cret"},
        "the server refuses s3cret@db",
    ]

    def fail():
        raise ValueError(*leaks)

    with logs.logging_to(store.folder, "test"):
        for leak in leaks:
            logging.getLogger("a.library").warning("%s", leak)
        (thread := threading.Thread(target=fail, name="camera")).start()
        thread.join()
        value = "hash of s3cret"
        with pytest.raises(OperationalError, match=value) as raised, store.db.read() as db:
            db.execute(text("SELECT :hash FROM nowhere"), {"hash": value})
        log.error("A query failed.", exc_info=raised.value)
    written = logged(store.folder)
    assert "s3cret" not in written + capsys.readouterr().err
    assert all(kept in written for kept in ("rtsp://cam:554", "The thread camera failed", "in fail", "no such table"))


def test_a_command_logs_an_unforeseen_error_and_says_where_or_else_prints_it(store, monkeypatch, capsys):
    def run(options):
        raise KeyError(options.urls)

    monkeypatch.setattr("cli.commands.watch.run", run)
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    assert main(["watch", "rtsp://other", "rtsp://ann:my s3cret@cam/a"]) == 1
    (told,) = capsys.readouterr().err.splitlines()
    assert told.endswith(str(store.folder / "logs/tinyspot.log"))
    assert "KeyError" in logged(store.folder) and "s3cret" not in logged(store.folder)

    (file := store.folder / "logs/tinyspot.log").unlink()
    file.symlink_to("/dev/full")
    assert main(["watch", "rtsp://cam"]) == 1
    assert "Traceback" in capsys.readouterr().err
