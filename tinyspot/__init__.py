"""Importing this puts tinyspot's packages, such as `detector` and `models`, first on the path."""

import sys
from pathlib import Path


def _put_on_path() -> None:
    here = Path(__file__).resolve().parent
    # A wheel holds app.py in this folder, and a checkout in the one above.
    code = here if (here / "app.py").exists() else here.parent
    for package in (path.parent for path in code.glob("*/__init__.py")):
        other = sys.modules.get(package.name)
        if other and not any(Path(each).resolve() == package for each in getattr(other, "__path__", ())):
            raise ImportError(f"tinyspot has a package called {package.name}, and this program has imported another.")
    sys.path.insert(0, str(code))


_put_on_path()
