import os
import signal

from base import logs
from workflows.tasks import child

MODULE = """
import os, signal

def main(fate):
    os.kill(os.getpid(), signal.SIGINT)
    if fate == "crash":
        os.abort()
    raise ValueError("rtsp://ann:s3cret@cam/a")
"""


def test_a_child_leaves_its_error_or_its_crash_in_the_log(store, tmp_path, monkeypatch, capfd):
    (tmp_path / "doomed.py").write_text(MODULE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    failing, crashing = (child.start(store, "doomed", "doomed", fate) for fate in ("error", "crash"))
    assert (failing.wait(), crashing.wait()) == (child.FAILED, -signal.SIGABRT)
    written = (store.folder / logs.FOLDER / logs.FILE).read_text()
    assert f"doomed[{crashing.pid}] Started by process {os.getpid()}" in written
    assert "ValueError: rtsp://cam\n" in written and "s3cret" not in written
    assert logs.details(store.folder) in capfd.readouterr().err
    assert 'doomed.py", line 7 in main' in (store.folder / logs.FOLDER / logs.CRASHES).read_text()
