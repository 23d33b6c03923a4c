"""`tinyspot export`."""

from argparse import Namespace
from pathlib import Path

from base.errors import BadRequest
from cli.bar import task_bar
from cli.paths import out_path
from cli.status import DONE
from storage.queries.filters import Filter
from storage.store import Store
from workflows import backlog, library
from workflows.exchange import events_export, exporting
from workflows.names import checked_name, printable
from workflows.video.events import EventFilter

_AS_GIVEN = (
    *("first_day", "last_day", "from_time", "until_time", "verdict", "min_score", "max_score", "min_size", "max_size"),
    *("posture", "facing", "upper", "lower", "reviewer", "model"),
)


def run(options: Namespace) -> int:
    store = Store(only_to_read=True)
    backlog.finish(store)
    options.reviewer = options.reviewer and _as_spelt(options.reviewer, library.choices(store).reviewers)
    collection = _id_of("collection", options.collection, library.collections(store))
    wanted = Filter(
        collection=collection,
        source=_id_of("source", options.source, library.source_names(store, collection)),
        frame_states=(options.frame_state,) if options.frame_state else (),
        leads=options.one_per_track,
        **{name: getattr(options, name) for name in _AS_GIVEN},
    )
    export = exporting.Export(
        options.format,
        wanted,
        options.corrected,
        options.split,
        options.overwrite,
        options.ground_offset,
        options.keep_gps,
        options.terrain,
    )
    visits = EventFilter(min_seconds=options.min_seconds, only_down=options.only_down)
    out = out_path(options.out) if options.format in exporting.SUFFIXES else Path(options.out)
    if options.format == "events":
        lines = events_export.write(store, export, out, visits)
    elif visits != EventFilter():
        raise BadRequest("--min-seconds and --only-down are for --format events.")
    else:
        with task_bar() as report:
            lines = exporting.write(store, export, out, report)
    print(*lines, sep="\n")
    options.output.write(out=printable(str(out)), format=options.format, summary=list(map(printable, lines)))
    return DONE


def _as_spelt(name: str, reviewers: list[str]) -> str:
    alike = [each for each in reviewers if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _id_of(kind: str, name: str | None, names: dict[int, str]) -> int | None:
    if name is None:
        return None
    for key, each in names.items():
        if each == checked_name(name):
            return key
    known = ", ".join(list(names.values())[:10]) + (", ..." if len(names) > 10 else "")
    raise BadRequest(f"There is no {kind} called {name!r}. There is: {known or 'none'}.")
