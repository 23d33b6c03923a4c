from datetime import timedelta

import pytest
from argon2 import PasswordHasher

from base.errors import BadRequest
from storage.errors import NotFound
from tests.support.team import PASSWORD, with_team
from workflows import accounts
from workflows.accounts.throttle import PAUSE_S, Throttle, Throttled


@pytest.fixture
def team(store, monkeypatch):
    """With cheap hashes, since these tests check dozens."""
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
    return with_team(store)


def outcome(store, throttle, name="ann", password="wrong", address="here"):
    try:
        return accounts.signed_in(store, accounts.sign_in(store, throttle, name, password, address)).name
    except BadRequest as error:
        return "throttled" if isinstance(error, Throttled) else str(error)


def test_neither_a_password_nor_a_token_is_stored(store):
    accounts.add(store, "ann", PASSWORD, "admin")
    token = accounts.sign_in(store, Throttle(), "ann", PASSWORD, "here")
    stored = b"".join(path.read_bytes() for path in store.folder.glob("tinyspot.sqlite*"))
    assert [text.encode() in stored for text in ("$argon2id$", PASSWORD, token)] == [True, False, False]


def test_bad_accounts_are_refused(team):
    for name, password, cause in (("ANN", PASSWORD, "already"), (" ", PASSWORD, "name"), ("cy", "short", "8 to")):
        with pytest.raises(BadRequest, match=cause):
            accounts.add(team, name, password, "reviewer")
    with pytest.raises(NotFound):
        accounts.remove(team, "cy")


def test_accents_match_however_they_are_spelt(team):
    accounts.add(team, "Zoe\u0308", "cafe\u0301 noir", "reviewer")
    assert outcome(team, Throttle(), "Zo\u00eb ", "caf\u00e9 noir") == "Zo\u00eb"


def test_names_ignore_case_and_stored_twins_keep_their_own(team):
    throttle = Throttle()
    assert outcome(team, throttle, "ANN", PASSWORD) == "ann"
    guesses = [outcome(team, throttle, name) for name in ("ann", "Ann", "aNn", "anN", "ANn", "ANN")]
    assert guesses == [accounts.WRONG] * 5 + ["throttled"]
    with team.db.write() as db:
        accounts.accounts.add(db, "Ann", "reviewer", accounts._hashed("her own password"))
    tries = ("ann", PASSWORD), ("Ann", "her own password"), ("Ann", PASSWORD), ("ANN", PASSWORD)
    assert [outcome(team, Throttle(), *each) for each in tries] == ["ann", "Ann", accounts.WRONG, accounts.WRONG]
    accounts.remove(team, "Ann")
    accounts.set_role(team, "ANN", "reviewer")
    assert accounts.Account("ann", "reviewer") in accounts.listed(team)


def test_a_sign_in_expires(team, monkeypatch):
    token = accounts.sign_in(team, Throttle(), "ann", PASSWORD, "here")
    monkeypatch.setattr(accounts, "LIFETIME", timedelta(0))
    assert accounts.signed_in(team, token) is None


@pytest.mark.parametrize("name", ["ann", "nobody"])
def test_an_unknown_name_fares_as_a_known_one_and_the_pause_ends(team, name):
    clock = [0]
    throttle = Throttle(lambda: clock[0])
    assert [outcome(team, throttle, name) for _ in range(6)] == [accounts.WRONG] * 5 + ["throttled"]
    clock[0] = PAUSE_S + 1
    assert outcome(team, throttle, name) == accounts.WRONG


def test_many_names_from_one_address_are_cut_off_but_good_sign_ins_are_not(team):
    throttle = Throttle()
    assert {outcome(team, throttle, password=PASSWORD) for _ in range(25)} == {"ann"}
    assert [outcome(team, throttle, f"name {number}") for number in range(21)].index("throttled") == 20


def test_so_are_many_addresses_on_one_name_until_it_has_a_new_password(team):
    throttle = Throttle()
    assert [outcome(team, throttle, address=str(number)) for number in range(21)].index("throttled") == 20
    accounts.set_password(team, "ann", "a new password")
    assert outcome(team, throttle, password="a new password") == "ann"
