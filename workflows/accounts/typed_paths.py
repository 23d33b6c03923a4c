"""A path that was typed into a page. On a shared server it must lie under one of the roots."""

import os
from collections.abc import Iterator
from pathlib import Path

from base.errors import BadRequest
from training.datasets.folder import is_clutter
from training.datasets.reading import home_of
from workflows.accounts import access
from workflows.names import printable

NO_ROOTS = "This server opens none of its folders to pages. To name some, start it with TINYSPOT_ROOTS set."


def roots() -> list[Path] | None:
    """None for no limit."""
    named = [Path(root).expanduser() for root in os.environ.get("TINYSPOT_ROOTS", "").split(os.pathsep) if root]
    return [_real(root) for root in named] if named or access.shared.is_set() else None


def typed_path(typed: str) -> Path:
    # Windows' "Copy as path" adds the quotes. `Path.expanduser` would raise for an unknown user.
    path = Path(os.path.expanduser(typed.strip().strip('"')))  # noqa: PTH111
    if not path.is_absolute() or "\0" in typed:
        raise BadRequest("Type the full path.")
    require_under_roots(path)
    return path


def require_under_roots(path: Path) -> None:
    """The refusal is the same whether or not a path outside exists."""
    if (allowed := roots()) is None:
        return
    if not allowed:
        raise BadRequest(NO_ROOTS)
    for reached in _reach(path):
        if not any(_real(reached).is_relative_to(root) for root in allowed):
            listed = ", ".join(map(str, allowed))
            raise BadRequest(printable(f"{reached} leads outside the folders that this server may use: {listed}"))


def _reach(path: Path) -> Iterator[Path]:
    """What reading `path` can lead to. Each is given before it is looked into."""
    yield path
    # A label file brings the pictures around it, and a video its telemetry.
    if os.path.isfile(path) and path.suffix.lower() not in (".zip", ".pt"):  # noqa: PTH113  (Path's can raise)
        yield (path := home_of(path))
    visited = set()
    for parent, folders, names in os.walk(path, followlinks=True):
        if (real := _real(Path(parent))) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = [folder for folder in folders if not is_clutter(folder)]
        inside = (Path(parent, name) for name in (*folders, *names) if not is_clutter(name))
        yield from filter(os.path.islink, inside)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links.
