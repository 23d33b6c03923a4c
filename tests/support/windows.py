"""Windows' rule that an open file is neither replaced, renamed nor deleted."""

import errno
import os
from pathlib import Path

from base import files


def held_open(monkeypatch):
    """Returns a dictionary: put a file in it, with how many changes of it, or of its folders, are to be refused."""
    held = {}

    def refusing(change):
        def changed(*paths, **options):
            for file in held:
                # shutil.rmtree gives bare names.
                if held[file] and any(file.is_relative_to(path) or Path(file.name) == Path(path) for path in paths):
                    held[file] -= 1
                    error = PermissionError(errno.EACCES, "The file is being used by another process")
                    error.winerror = 32
                    raise error
            return change(*paths, **options)

        return changed

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(files, "RETRY_PAUSES_S", (0, 0, 0))
    return held
