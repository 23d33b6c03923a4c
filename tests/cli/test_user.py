import io

import pytest

from cli.commands import user
from cli.main import main
from workflows import accounts
from workflows.accounts.throttle import Throttle


@pytest.fixture
def run(store, monkeypatch, capsys):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))

    def command(*arguments, piped="", typed=()):
        monkeypatch.setattr("sys.stdin", stdin := io.StringIO(piped))
        stdin.isatty, answers = lambda: bool(typed), iter(typed)
        monkeypatch.setattr(user, "getpass", lambda _: next(answers))
        return main(["user", *arguments]), "".join(capsys.readouterr())

    return command


def test_an_account_from_first_to_last(run, store):
    assert "no accounts yet" in run()[1]
    assert run("add", "ann", piped=" with spaces \r\n") == (0, f"reviewer  ann\n{user.NO_ADMIN}\n")
    assert accounts.sign_in(store, Throttle(), "ann", " with spaces ", "")
    assert run("role", "ann", "admin") == run("list") == (0, "admin     ann\n")
    assert run("password", "ann", typed=["typed twice"] * 2)[0] == 0
    assert accounts.sign_in(store, Throttle(), "ann", "typed twice", "")
    assert (run("remove", "ann")[0], accounts.listed(store)) == (0, [])


def test_mistakes_add_nobody(run, store):
    assert run("add", "ann", "--admin", typed=["typed once", "typed again"]) == (
        2,
        "tinyspot: The two passwords differ.\n",
    )
    assert run("add", "ann") == (2, "tinyspot: A password needs 8 to 1,024 characters.\n")
    assert run("password", "ann") == (2, "tinyspot: There is no account called 'ann'.\n")
    assert accounts.listed(store) == []
