import json

import pytest

from storage.queries.filters import Filter
from workflows.ground import map_export


@pytest.fixture
def export(store, tmp_path):
    """Gives the file's content, which for GeoJSON is its features, and what the user is told."""

    def run(format="geojson", offset_m=None, terrain=None, **wanted):
        lines = map_export.write(store, Filter(**wanted), format, tmp_path / "out", lambda *_: None, offset_m, terrain)
        text = (tmp_path / "out").read_text(encoding="utf-8")
        return json.loads(text)["features"] if format in ("geojson", "gaps") else text, " ".join(lines)

    return run
