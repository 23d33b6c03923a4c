"""`tinyspot worker`."""

import signal
import threading
from argparse import Namespace

from base.errors import BadRequest
from cli.status import DONE
from storage.store import Store
from workflows.worker.supervisor import has_worker, supervised_worker


def run(options: Namespace) -> int:
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    store = Store()
    if store.db.is_shared:
        print(f"Working for {store.db.name}, as {store.db.machine}. Ctrl+C stops.", flush=True)
    elif options.local_only:
        raise BadRequest("--local-only is for several machines, and TINYSPOT_DATABASE_URL is not set.")
    elif has_worker(store):
        print(f"{store.folder} has a worker. This one takes over when that stops. Ctrl+C stops.", flush=True)
    else:
        print(f"Working for {store.folder}. Ctrl+C stops.", flush=True)
    with supervised_worker(store, beside_others=store.db.is_shared, local_only=options.local_only):
        # In steps, because on Windows no signal ends an endless wait.
        while not stopped.wait(1):
            pass
    return DONE
