"""`tinyspot user`."""

import sys
from argparse import Namespace
from dataclasses import asdict
from getpass import getpass

from base.errors import BadRequest
from cli.status import DONE
from storage.store import Store
from workflows import accounts
from workflows.accounts import access

NO_ADMIN = "No account is an admin. To make one: tinyspot user role NAME admin"


def run(options: Namespace) -> int:
    store = Store(only_to_read=options.action in (None, "list"))
    if options.action == "add":
        role = "admin" if options.admin else "reviewer"
        accounts.require_free(store, options.name)
        accounts.add(store, options.name, _password(), role)
    elif options.action == "password":
        accounts.require_known(store, options.name)
        accounts.set_password(store, options.name, _password())
        print("The password is changed.")
    elif options.action == "role":
        accounts.set_role(store, options.name, options.role)
    elif options.action == "remove":
        accounts.remove(store, options.name)
    listed = accounts.listed(store)
    options.output.write_list([{**asdict(account), "is_admin": account.is_admin} for account in listed])
    if options.action == "password":
        return DONE
    for account in listed:
        print(f"{account.role:<9} {account.name}")
    if not any(account.is_admin for account in listed):
        print(NO_ADMIN if listed else access.NO_ACCOUNTS)
    return DONE


def _password() -> str:
    """Never an argument, which other users could see in the process list."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password, again = getpass("Password: "), getpass("The same again: ")
    except EOFError as error:
        raise BadRequest("No password was typed.") from error
    if password != again:
        raise BadRequest("The two passwords differ.")
    return password
