"""`tinyspot collections`."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from base.errors import BadRequest
from cli.status import DONE
from storage.queries.filters import Filter
from storage.store import Store
from workflows import library
from workflows.names import checked_name, counted
from workflows.review import counts, overview

COLUMNS = ("files", "frames", "complete", "confirmed", "rejected", "unsure", "waiting")


def run(options: Namespace) -> int:
    store = Store(only_to_read=options.action not in ("rename", "purpose", "delete"))
    if options.action == "rename":
        name = library.rename(store, collection_ids(store, [options.name])[0], None, options.new_name)
        print(f"Renamed {checked_name(options.name)} to {name}.")
    elif options.action == "purpose":
        library.set_purpose(store, collection_ids(store, [options.name])[0], options.purpose)
        print(f"{checked_name(options.name)} is for {library.PURPOSES[options.purpose].lower()}.")
    elif options.action == "delete":
        _delete(store, checked_name(options.name), options.yes)
    elif not options.output:
        _show(_rows(store))
    if options.output:
        options.output.write_list(_rows(store))
    return DONE


def collection_ids(store: Store, names: Iterable[str]) -> list[int]:
    ids = {name: key for key, name in library.collections(store).items()}
    asked = list(dict.fromkeys(map(checked_name, names)))
    if unknown := [name for name in asked if name not in ids]:
        raise BadRequest(f"There is no collection called {unknown[0]!r}. There is: {', '.join(ids) or 'none'}.")
    return [ids[name] for name in asked]


def _rows(store: Store) -> list[dict[str, Any]]:
    rows = []
    for key, name in library.collections(store).items():
        figures, files = overview.of(store, key), len(library.source_names(store, key))
        frames = {"frames": sum(figures.frames.values()), "complete": figures.frames["complete"]}
        boxes = figures.boxes | {"waiting": counts.of_boxes(store, Filter(key, verdict="waiting", leads=True))}
        rows.append({"name": name, "purpose": library.purpose(store, key), "files": files, **frames, **boxes})
    return rows


def _show(rows: list[dict[str, Any]]) -> None:
    if not rows:
        print("There are no collections yet. To make one: tinyspot detect PATH --collection NAME")
        return
    print(*(f"{column:>9}" for column in COLUMNS), " purpose  name")
    for row in rows:
        print(*(f"{row[column]:>9,}" for column in COLUMNS), f" {row['purpose']:8}", row["name"])


def _delete(store: Store, name: str, confirmed: bool) -> None:
    (key,) = collection_ids(store, [name])
    loss = library.loss(store, key, None)
    counts = counted(loss.sources, "file"), counted(loss.proposals, "box", "boxes"), counted(loss.verdicts, "verdict")
    lost = ", ".join([*counts, *library.tasks_lost(store, key, None)])
    if not confirmed:
        raise BadRequest(f"Deleting {name} cannot be undone. It takes {lost}. To go ahead, add --yes.")
    library.delete(store, key, None)
    print(f"Deleted {name}, with {lost}. Your original files are not touched.")
