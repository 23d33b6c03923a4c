"""What starts and stops with the server."""

import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from base import logs
from base.errors import UserError
from web import reach
from web.context import store
from workflows.accounts.access import require_accounts
from workflows.worker.supervisor import supervised_worker

# New objects between two garbage collections. At Python's 700, a page of many rows sets off a full one.
COLLECT_AFTER = 10_000


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    try:
        require_accounts(store(), reach.configured())
    except UserError as error:
        print(f"tinyspot: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # An exception from here would bury the message in a traceback.
    gc.freeze()  # What has been imported stays, and going through it takes a fifth of a second.
    gc.set_threshold(COLLECT_AFTER)
    with logs.logging_to(store().folder, "serve"), supervised_worker(store()):
        yield
