"""The files of a data set, and which picture a label file means. Paths in label files are matched, never opened."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path, PurePath, PureWindowsPath
from urllib.parse import unquote

from detector.photos import PHOTO_SUFFIXES
from training.datasets.model import DatasetError
from training.datasets.text import Unreadable, one_line, peek

MAX_FILES = 500_000
MAX_FOLDER_DEPTH = 50
_LONGEST_PATH = 4096
CLUTTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
# These say what a folder holds, not which part of the set it is.
_KIND = re.compile(r"(jpeg)?images?|imgs?|img1|labels?|annotations?|anns?|gt")
_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")
_UPLOADED = re.compile(r"(?!20[0-3]\d[01]\d[0-3]\d)[0-9a-f]{8}(?:-|__)(.+)")  # But not a date.
FRAME_LIST = "frames.csv"
_FRAME_LIST_HEADER = "number,file,original,frame_index,"


def _as_uploaded(stem: str) -> str:
    """Label Studio also makes a name's spaces into underscores, and drops its punctuation."""
    return re.sub(r"[^-\w.]", "", folded(stem).strip().replace(" ", "_"))


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def _places(folder: PurePath) -> frozenset[str]:
    return frozenset(part for part in map(folded, folder.parts) if not _KIND.fullmatch(part))


def split_named(name: str) -> str:
    found = _SPLIT.findall(name.lower())
    return found[-1] if found else ""


def _is_frame_list(path: Path) -> bool:
    return peek(path, 200).startswith(_FRAME_LIST_HEADER)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.unreadable: list[OSError] = []
        self.files = self._walk()
        self.pictures = self.ending(PHOTO_SUFFIXES)
        self._by_stem = defaultdict(list)
        self._by_folder = defaultdict(list)
        for path in self.files:
            self._by_folder[path.parent].append(path)
        self.renamed: dict[str, None] = {}  # Pictures that were matched by leaving out a prefix.
        self._exports = {path.parent for path in self.files if path.name == FRAME_LIST and _is_frame_list(path)}
        self._places: dict[Path, frozenset[str]] = {}
        for path in self.pictures:
            self._by_stem[folded(path.stem)].append(path)
            if path.parent not in self._places:
                self._places[path.parent] = _places(path.parent.relative_to(root))
        self.picture_folders = list(self._places)
        self._best_match = cache(lambda hints: max(len(hints & places) for places in self._places.values()))

    def _walk(self) -> list[Path]:
        files: list[Path] = []
        visited = set()
        for parent, folders, names in os.walk(self.root, onerror=self.unreadable.append, followlinks=True):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            if len(Path(parent).parts) - len(self.root.parts) > MAX_FOLDER_DEPTH:
                raise DatasetError(f"The folder is over the limit of {MAX_FOLDER_DEPTH} folders deep.")
            folders[:] = sorted(folder for folder in folders if not is_clutter(folder))
            paths = (Path(parent, name) for name in sorted(names) if not is_clutter(name))
            files += filter(os.path.isfile, paths)
            if len(files) > MAX_FILES:
                raise DatasetError(f"The folder is over the limit of {MAX_FILES:,} files.")
        return files

    def ending(self, suffixes: Collection[str], directly_in: Path | None = None) -> list[Path]:
        files = self._by_folder.get(directly_in, []) if directly_in else self.files
        return [path for path in files if path.suffix.lower() in suffixes]

    def name(self, path: Path) -> str:
        """The path within the set, as valid text on one line."""
        return one_line(unicodedata.normalize("NFC", path.relative_to(self.root).as_posix()))

    def capture(self, picture: Path) -> str:
        """A picture's folder is the best guess at its flight."""
        return "/".join(part for part in self.name(picture).split("/")[:-1] if not _KIND.fullmatch(folded(part)))

    def is_own_export(self, file: Path) -> bool:
        """Such a set is read as it was written, whatever the labels that went into it looked like."""
        return not self._exports.isdisjoint(file.parents)

    def has_picture_for(self, label_file: Path) -> bool:
        return bool(self._with_stem(label_file.stem) or self._with_stem(PurePath(label_file.stem).stem))

    def _with_stem(self, stem: str) -> list[Path]:
        if found := self._by_stem.get(folded(stem)) or self._by_stem.get(folded(unquote(stem))):
            return found
        if not (uploaded := _UPLOADED.fullmatch(unquote(stem))):
            return []
        return self._by_stem.get(folded(uploaded[1])) or self._by_uploaded_stem.get(_as_uploaded(uploaded[1]), [])

    @cached_property
    def _by_uploaded_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.pictures:
            found[_as_uploaded(path.stem)].append(path)
        return found

    def picture_of(self, label_file: Path, written: str) -> Path:
        """For a file that labels one picture. Renaming the pair leaves the old name inside, so its own comes first."""
        if self.has_picture_for(label_file) and PureWindowsPath(written).stem != label_file.stem:
            written = label_file.stem
        return self.picture(written or label_file.stem, label_file)

    def picture(self, written: str, label_file: Path, part: str = "") -> Path:
        """The picture that a label file calls `written`, which may lack its suffix or be a path on another machine.

        `part` is a folder that it may be in.
        """
        written = written[-_LONGEST_PATH:]
        for name in (PureWindowsPath(written.strip()), PureWindowsPath(unquote(written))):
            stem = name.stem if name.suffix.lower() in PHOTO_SUFFIXES else name.name
            candidates = self._with_stem(stem)
            # `a.webp.txt` is for `a.webp.jpg`, and `a.webp` inside a file is too if there is no such picture.
            is_exact = written != label_file.stem and any(folded(path.name) == folded(name.name) for path in candidates)
            if stem != name.name and not is_exact and (longer := self._with_stem(name.name)):
                stem, candidates = name.name, longer
            if candidates:
                break
        else:
            raise Unreadable(f"the picture {written[:200]!r} is not in the data set")
        if folded(candidates[0].stem) not in (folded(stem), folded(unquote(stem))):
            self.renamed[self.name(candidates[0])] = None
        hints = _places(name.parent) | {folded(part)} | _places(label_file.parent.relative_to(self.root))
        # `labels/val/a.txt` never means `images/train/a.jpg`, even if `images/val` has lost its `a.jpg`.
        near = [path for path in candidates if len(hints & self._places[path.parent]) == self._best_match(hints)]
        if not near:
            raise Unreadable(f"the picture {written[:200]!r} is missing; {self.name(candidates[0])} is in another part")
        if len(near) == 1:
            return near[0]

        def likeness(path: Path) -> tuple[int, ...]:
            places = self._places[path.parent]
            return (
                folded(path.name) == folded(name.name),
                folded(f"/{self.name(path)}").endswith(folded(f"/{name.as_posix()}")),
                sum(place in folded(label_file.stem) for place in places),
                -len(places - hints),
                path.stem == stem,
            )

        best, second, *_ = sorted(near, key=likeness, reverse=True)
        if likeness(best) == likeness(second):
            raise Unreadable(f"the labels could be for {self.name(best)} or {self.name(second)}: rename one of them")
        return best
