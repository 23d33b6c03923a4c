"""Where no labels are found: the file that came nearest to being some, and why it is not."""

import re
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from training.datasets.folder import Folder
from training.datasets.nested import XmlTree, load_json
from training.datasets.text import Unreadable, one_line, peek, read_text, rows

_SUFFIXES = {".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".zip"}
_MOST_TRIED = 50
_MOST_JSON_BYTES = 20 * 10**6
_NUMBER = re.compile(r"-?[\d.,]*\d([eE][-+]?\d+)?")


def nearest_miss(folder: Folder, chosen: Path) -> str:
    """A sentence. `chosen` is the folder, or the one file that was named."""
    if chosen.is_file() and chosen.suffix.lower() in _SUFFIXES:
        files = [chosen]
    else:
        files = sorted(folder.ending(_SUFFIXES), key=lambda path: not folder.has_picture_for(path))[:_MOST_TRIED]
    if not files:
        return "No file in it is text, JSON or XML."
    (_, why), file = max(((_miss(file, folder), file) for file in files), key=lambda miss: miss[0][0])
    return f"The nearest is {folder.name(file)}: {one_line(why)}."


def _miss(file: Path, folder: Folder) -> tuple[int, str]:
    """How near it came, and why it failed."""
    suffix = file.suffix.lower()
    try:
        if suffix == ".json":
            content, _ = load_json(read_text(file, _MOST_JSON_BYTES))
            first = content[0] if isinstance(content, list) and content else content
            keys = ", ".join(key[:40] for key in islice(first, 6)) if isinstance(first, dict) else "none"
            nearness = 1 if file.name == "notes.json" else 3
            return nearness, f"its keys ({keys}) are not those of COCO, Label Studio or labelme"
        if suffix == ".xml":
            tag = XmlTree(file).root.tag[:40]
            return 3, f"its outer element is <{tag}>, not Pascal VOC's <annotation> or CVAT's <annotations>"
        if suffix in (".txt", ".csv", ".tsv"):
            return _miss_of_rows(file, folder)
    except Unreadable as error:
        return 3, f"{error}, at line {error.line}" if error.line else str(error)
    if suffix == ".zip":
        return 2, "a zip inside a folder is not opened, so unpack it first"
    return (
        (0, "it can name the classes, but holds no boxes")
        if suffix in (".yaml", ".yml")
        else (3, "JSON lines are not read")
    )


def _miss_of_rows(file: Path, folder: Folder) -> tuple[int, str]:
    first = (fields for _, fields in islice(rows(peek(file, 10_000)), 5))
    boxes = [fields for fields in first if sum(bool(_NUMBER.fullmatch(field)) for field in fields) >= 4]
    if not boxes:
        return 0, "it has no rows of numbers"
    if not _NUMBER.fullmatch(boxes[0][0]):
        return 3, f"its rows begin with text, {boxes[0][0][:40]!r}, and not with a class's or a frame's number"
    if folder.has_picture_for(file):
        return 4, "labels for one picture are read from a .txt file, in the rows of YOLO or VisDrone"
    names = {path.stem: path for path in folder.pictures[:2000]}
    close = "".join(f" (there is {folder.name(names[stem])})" for stem in get_close_matches(file.stem, names, 1))
    hint = "; MOT's file is called gt.txt, or after its video or its folder of frames" * (len(boxes[0]) > 6)
    return 4, f"no picture is called {file.stem!r}{close}{hint}"
