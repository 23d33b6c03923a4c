"""A server with accounts."""

import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.support.live_app import LiveApp
from workflows import accounts
from workflows.worker.supervisor import worker_lock

PASSWORD = "correct horse"
HOST = "spot.test"
CHECKOUT = Path(__file__).parents[2]
STREAMLIT = (sys.executable, "-m", "streamlit", "run", str(CHECKOUT / "app.py"))


def odd(word):
    """A name that is a formula, Markdown, HTML and SQL at once."""
    return f"={word} ![x](y) <b>';--"


def with_team(store):
    accounts.add(store, "ann", PASSWORD, "admin")
    accounts.add(store, "ben", PASSWORD, "reviewer")
    return store


@contextmanager
def without_worker(store, *arguments, **options):
    """The app alone, which starts much sooner."""
    with worker_lock(store), LiveApp(store.folder, *arguments, **options) as app:
        yield app


def visitor(app, **options):
    return httpx.Client(base_url=app.url, trust_env=False, timeout=60, **options)


def sign_in(client, name, password=PASSWORD, **options):
    return client.post("/tinyspot/sign-in", data={"name": name, "password": password}, **options)
