"""Queries on accounts and their sign-ins."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from sqlalchemy import Connection, delete, select, update

from storage.errors import NotFound
from storage.schema.accounts import accounts, sign_ins


class AccountRow(Protocol):
    id: int
    name: str
    role: str
    password_hash: str


def listed(db: Connection) -> Sequence[AccountRow]:
    return db.execute(select(accounts).order_by(accounts.c.name)).all()


def named(db: Connection, name: str) -> AccountRow | None:
    """In any case. Where stored names differ only by case, each answers to its own spelling alone."""
    alike = [account for account in listed(db) if account.name.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else next((account for account in alike if account.name == name), None)


def add(db: Connection, name: str, role: str, password_hash: str) -> None:
    db.execute(accounts.insert().values(name=name, role=role, password_hash=password_hash))


def id_of(db: Connection, name: str) -> int:
    if not (account := named(db, name)):
        raise NotFound(f"There is no account called {name!r}.")
    return int(account.id)


def change(db: Connection, name: str, **values: str) -> None:
    """It is also signed out everywhere."""
    account_id = id_of(db, name)
    db.execute(update(accounts).filter_by(id=account_id).values(**values))
    db.execute(delete(sign_ins).filter_by(account_id=account_id))


def remove(db: Connection, name: str) -> None:
    db.execute(delete(accounts).filter_by(id=id_of(db, name)))


def add_sign_in(db: Connection, token_sha256: str, account_id: int) -> None:
    db.execute(sign_ins.insert().values(token_sha256=token_sha256, account_id=account_id))


def signed_in(db: Connection, token_sha256: str, since: datetime) -> AccountRow | None:
    current = sign_ins.c.token_sha256 == token_sha256, sign_ins.c.created_at > since
    return db.execute(select(accounts).join(sign_ins).where(*current)).first()


def remove_sign_in(db: Connection, token_sha256: str) -> None:
    db.execute(delete(sign_ins).filter_by(token_sha256=token_sha256))


def remove_sign_ins_before(db: Connection, moment: datetime) -> None:
    db.execute(delete(sign_ins).where(sign_ins.c.created_at <= moment))
