"""Check the database, and every file that it counts on."""

from dataclasses import dataclass

from detector.photos import RefusedFile, read_photo
from storage import snapshots
from storage.store import Store
from workflows.backup import contents
from workflows.backup.contents import StoredFile
from workflows.tasks import Report


@dataclass(frozen=True)
class CheckResult:
    """`problems` has a line for each file that is missing or damaged."""

    summary: str
    problems: list[str]


def check(store: Store, linked: bool, report: Report) -> CheckResult:
    """Changes nothing. Raises DiskTrouble if the database is damaged."""
    report(0, "Checking the database")
    with store.db.read() as db:
        snapshots.require_sound(db)
        items = contents.listed(store, db, linked)
        summary = contents.summary(db, items)
    problems = {}
    for place, item in enumerate(items):
        report(place / len(items), f"Checking file {place + 1:,} of {len(items):,}")
        if problem := item.examine()[1] or _undecodable(item):
            problems[item] = problem
    # The app may have deleted some meanwhile.
    with store.db.read() as db:
        return CheckResult(summary, [problems[item] for item in contents.listed(store, db, linked) if item in problems])


def _undecodable(item: StoredFile) -> str | None:
    """A kept frame has no hash to go by."""
    try:
        if item.kind == "kept frame":
            read_photo(item.path)
    except RefusedFile:
        return item.problem("is damaged")
    return None
