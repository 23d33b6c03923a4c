"""Accounts, and signing in and out."""

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from base.errors import BadRequest
from storage.queries import accounts
from storage.schema import now
from storage.store import Store
from workflows.accounts.throttle import Throttle
from workflows.names import checked_name

MIN_PASSWORD, MAX_PASSWORD = 8, 1024
LIFETIME = timedelta(days=7)
# Wrong passwords allowed. The first is the lowest, so that one address cannot lock an account's owner out.
TRIES_OF_PAIR, TRIES_OF_ADDRESS, TRIES_OF_ACCOUNT = 5, 20, 20
WRONG = "The name or the password is wrong."

_hasher = PasswordHasher()


@dataclass(frozen=True)
class Account:
    name: str
    role: str

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


def listed(store: Store) -> list[Account]:
    with store.db.read() as db:
        return [Account(row.name, row.role) for row in accounts.listed(db)]


def require_known(store: Store, name: str) -> None:
    with store.db.read() as db:
        accounts.id_of(db, checked_name(name))


def require_free(store: Store, name: str) -> None:
    """Ann and ann would be hard to tell apart in a history."""
    for account in listed(store):
        if account.name.casefold() == checked_name(name).casefold():
            raise BadRequest(f"There is already an account called {account.name!r}.")


def add(store: Store, name: str, password: str, role: str) -> None:
    require_free(store, name)
    password_hash = _hashed(password)
    with store.db.write() as db:
        accounts.add(db, checked_name(name), role, password_hash)


def set_password(store: Store, name: str, password: str) -> None:
    password_hash = _hashed(password)
    with store.db.write() as db:
        accounts.change(db, checked_name(name), password_hash=password_hash)


def set_role(store: Store, name: str, role: str) -> None:
    with store.db.write() as db:
        accounts.change(db, checked_name(name), role=role)


def remove(store: Store, name: str) -> None:
    """Its verdicts stay, under its name."""
    with store.db.write() as db:
        accounts.remove(db, checked_name(name))


def sign_in(store: Store, throttle: Throttle, name: str, password: str, address: str) -> str:
    """Returns the token that the browser keeps."""
    name = checked_name(name)
    with store.db.read() as db:
        account = accounts.named(db, name)
    # The hash is in the key so that a new password lets a locked-out owner in at once.
    target = name.casefold(), account.password_hash if account else None
    with throttle.attempt({(target, address): TRIES_OF_PAIR, address: TRIES_OF_ADDRESS, target: TRIES_OF_ACCOUNT}):
        if not account:
            _hasher.hash(_typed(password))  # An unknown name takes as long as a known one.
            raise BadRequest(WRONG)
        try:
            _hasher.verify(account.password_hash, _typed(password))
        except VerifyMismatchError as error:
            raise BadRequest(WRONG) from error
    token = secrets.token_urlsafe(32)
    with store.db.write() as db:
        if accounts.named(db, name) != account:  # It was changed while the password was being checked.
            raise BadRequest(WRONG)
        accounts.remove_sign_ins_before(db, now() - LIFETIME)
        accounts.add_sign_in(db, _digest(token), account.id)
    return token


def signed_in(store: Store, token: str) -> Account | None:
    with store.db.read() as db:
        row = accounts.signed_in(db, _digest(token), now() - LIFETIME)
    return Account(row.name, row.role) if row else None


def sign_out(store: Store, token: str) -> None:
    with store.db.write() as db:
        accounts.remove_sign_in(db, _digest(token))


def _hashed(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise BadRequest(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD:,} characters.")
    return _hasher.hash(_typed(password))


def _typed(password: str) -> bytes:
    """A terminal and a browser may spell the same accent differently."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogateescape")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
