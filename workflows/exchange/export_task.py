"""An export that the worker writes, as one file to download or to a place on this machine."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from storage.store import Store
from workflows import tasks
from workflows.accounts.typed_paths import typed_path
from workflows.exchange import events_export, exporting
from workflows.exchange.exporting import Export, ExportPreview


def preview(store: Store, export: Export) -> ExportPreview:
    return (events_export if export.format == "events" else exporting).preview(store, export)


def _write(store: Store, export: Export, out: Path, report: tasks.Report) -> list[str]:
    if export.format == "events":
        return events_export.write(store, export, out)
    return exporting.write(store, export, out, report)


def start(store: Store, export: Export, title: str, typed: str | None) -> int:
    """Without a `typed` path, the result is a download."""
    out = None if typed is None else str(typed_path(typed))
    name = re.sub(r"\W+", "-", title.lower()).strip("-")[:60]
    return tasks.start(store, "export", title, export.wanted.collection, {"export": export, "out": out, "name": name})


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    export = TypeAdapter(Export).validate_python(asked["export"])
    if asked["out"]:
        # An attempt reports only once it has found the place free, so what is there now is that attempt's own.
        export = replace(export, overwrite=export.overwrite or task.has_reported())
        lines = _write(store, export, Path(asked["out"]), task.report)
        return {"lines": [*lines, f"It is in {asked['out']}."]}
    out = task.folder / ((asked["name"] or "export") + exporting.SUFFIXES.get(export.format, ".zip"))
    return {"lines": _write(store, export, out, task.report), "file": out.name}
