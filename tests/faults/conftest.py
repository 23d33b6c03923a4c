import pytest

from cli.main import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command on a data folder, in this process. Returns its status, its output and its errors."""

    def run(folder, *arguments):
        monkeypatch.setenv("TINYSPOT_DATA", str(folder))
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run
