"""The command line of a benchmark that has several parts."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path


def run_parts(description: str | None, holds: str, *parts: Callable[[Path, Path], None]) -> None:
    """Each part is given the user's folder, which `holds` these files, and a scratch folder."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help=f"with {holds}")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(named)}; by default all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in options.parts or named:
            named[name](options.folder, Path(scratch))
