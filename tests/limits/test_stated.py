import re

from base import zips
from detector.ground import photo_tags, telemetry
from detector.photos import limits
from detector.video import containers, frame_table
from tests.limits import capped
from tests.test_docs import CHECKOUT, PAGES
from training.datasets import builder, folder, nested, reading, text
from training.datasets.formats import yolo
from workflows.footage import inputs

PAGE = CHECKOUT / "docs/limits.md"


def size(count):
    return f"{count / 1e9:g} GB" if count >= 1e9 else f"{count / 1e6:g} MB"


LIMITS = {
    "A photo's pixels": f"{limits.MAX_PIXELS / 1e6:g} megapixels",
    "A side of": f"{limits.MAX_SIDE:,} pixels",
    "A photo's file": size(limits.MAX_PHOTO_BYTES),
    "A TIFF's samples": size(limits.MAX_SAMPLE_BYTES),
    "A photo's header": size(limits.MAX_HEADER_BYTES),
    "Scans": f"{limits.MAX_SCANS}",
    "A group of EXIF": size(limits.MAX_TAG_BYTES),
    "XMP": size(photo_tags.MAX_XMP_BYTES),
    "A video's telemetry": size(inputs.MAX_TELEMETRY_BYTES),
    "Cues": f"{telemetry.MAX_CUES:,}",
    "A video's file": size(inputs.MAX_FILE_BYTES),
    "A frame's pixels": f"{containers.MAX_VIDEO_PIXELS / 1e6:g} megapixels",
    "Frames in a file": f"{frame_table.MAX_FRAMES:,}",
    "From the first frame": f"{frame_table.MAX_DAYS} days",
    "Boxes in a data set": f"{reading.MAX_BOXES:,}",
    "Boxes in a picture": f"{text.MAX_PICTURE_BOXES:,}",
    "Classes": f"{builder.MAX_CLASSES:,}",
    "A class's": f"{text.MAX_NAME} characters",
    "Problems": f"{builder.MAX_PROBLEMS:,}",
    "Nesting": f"{text.MAX_DEPTH} levels",
    "A file of JSON": size(text.MAX_TEXT_BYTES),
    "A row": f"{text.MAX_ROW:,} characters",
    "Objects and lists": f"{nested.MAX_JSON_GROUPS:,}",
    "Values": f"{nested.MAX_JSON_VALUES:,}",
    "An XML file": size(nested.MAX_XML_BYTES),
    "Elements": f"{nested.MAX_ELEMENTS:,}",
    "A data set's YAML": size(yolo.MAX_NAMES_BYTES),
    "YAML with": size(nested.MAX_YAML_EXPANDED),
    "Files in a folder": f"{folder.MAX_FILES:,}",
    "Depth of folders": f"{folder.MAX_FOLDER_DEPTH} levels",
    "A zip's contents,": f"{zips.MAX_RATIO} times its size, or {size(zips.ALWAYS_ALLOWED_BYTES)}",
    "A zip's contents at most": size(zips.MAX_EXPANDED_BYTES),
    "Files in a PyTorch": f"{zips.MAX_CHECKPOINT_FILES:,}",
    "A zip's list": size(zips.MAX_INDEX_BYTES),
}


def test_the_page_states_the_limits_that_the_code_has():
    page = PAGE.read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?!What )(.*) \| (.*) \|$", page, re.MULTILINE)
    assert {next(filter(what.startswith, LIMITS), what): limit for what, limit in rows} == LIMITS
    assert f"capped at {capped.MEMORY_BYTES // 10**6:,} MB and {capped.CPU_S} seconds" in page


def test_no_other_page_repeats_them():
    """Those, at least, whose words could mean nothing else."""
    own = ("A photo's pixels", "A frame's pixels", "A video's file", "Nesting", "A zip's contents,")
    pages = {page.name: page.read_text(encoding="utf-8") for page in PAGES if page != PAGE}
    assert [(name, what) for name, page in pages.items() for what in own if LIMITS[what] in page] == []
