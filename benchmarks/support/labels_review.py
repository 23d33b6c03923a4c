"""A copy of an analysed set, and verdicts on it with the labels as the reviewer."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from storage.store import Store
from workflows import library
from workflows.review import actions


@contextmanager
def copy_of(store: Store) -> Iterator[tuple[Store, int]]:
    """The copy, and its one collection."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shutil.copytree(store.folder, scratch, dirs_exist_ok=True)
        (collection,) = library.collections(store)
        yield Store(Path(scratch)), collection


def submit(store: Store, steps: Sequence[actions.Step]) -> None:
    if steps and (
        refused := actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="labels", steps=[*steps])])
    ):
        raise RuntimeError(f"Verdicts were refused: {refused}")
