"""A worker's place among the others that share a PostgreSQL database."""

import os
import threading
import time
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from base.logs import log
from storage.backends import roster
from storage.backends.sqlite import Database
from storage.errors import StorageError
from storage.store import Store

BEAT_EVERY_S = 2.0


def _connection(store: Store) -> AbstractContextManager[Connection]:
    assert not isinstance(store.db, Database)
    return store.db.direct()


def join(store: Store) -> None:
    """For as long as the process lives. It ends if the others give it up for dead."""
    worker, machine = str(store.db.worker), str(store.db.machine)
    with _connection(store) as db:
        roster.join(db, worker, machine)
    threading.Thread(target=_keep_place, args=[store, worker], name="heartbeat", daemon=True).start()


def _keep_place(store: Store, worker: str) -> None:
    cause = "This worker fell silent for too long, and its work was handed on."
    try:
        # One connection throughout: if it breaks, so may have those that hold this worker's turns.
        with _connection(store) as db:
            while roster.beat(db, worker):
                roster.drop_the_dead(db)
                time.sleep(BEAT_EVERY_S)
    except StorageError as error:
        cause = str(error)
    finally:
        log.warning("%s The worker starts again.", cause)
        os._exit(roster.DROPPED)


def workers(store: Store) -> set[str]:
    with _connection(store) as db:
        return roster.members(db)


def has_worker_here(store: Store) -> bool:
    with _connection(store) as db:
        return roster.has_worker(db, str(store.db.machine))
