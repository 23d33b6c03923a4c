import ast
import re
import shlex
import subprocess
from pathlib import Path
from pkgutil import resolve_name

import pytest

from cli.main import parser

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(top=None):
    """Each command's and subcommand's parser."""
    for action in (top or parser())._subparsers._group_actions:
        for command in action.choices.values():
            yield command
            yield from commands(command) if command._subparsers else ()


def examples(start):
    """The lines of code blocks that begin so."""
    lines = "".join(re.findall(r"```\w*\n(.*?)```", TEXT, re.DOTALL)).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(f"{start} ")]


def python_names():
    """What the code blocks import, and the dotted names in the text that start with one of our packages."""
    blocks = map(ast.parse, re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL))
    imports = [node for block in blocks for node in ast.walk(block) if isinstance(node, ast.ImportFrom)]
    packages = "|".join(path.parent.name for path in CHECKOUT.glob("*/__init__.py") if path.parent.name != "tinyspot")
    inline = re.findall(rf"`((?:{packages})(?:\.\w+)+)[`(]", TEXT)
    return {*inline, *(f"{node.module}.{alias.name}" for node in imports for alias in node.names)}


# Programs written from the manual of 0.2.0 use these.
RELEASED_NAMES = {
    "detector.clips.write_clip",
    "detector.finder.Finder",
    "detector.ground.camera.Camera",
    "detector.ground.photo_camera.read_camera",
    "detector.ground.projection.footprint",
    "detector.ground.projection.locate",
    "detector.ground.telemetry.Telemetry.camera_at",
    "detector.photos.Photo",
    "detector.photos.RefusedFile",
    "detector.photos.read_photo",
    "detector.tracking.Tracker",
    "detector.video.BrokeOff",
    "detector.video.FrameReader",
    "detector.video.probe",
    "detector.video.read_frames",
    "models.weights.fetch",
    "training.datasets.model.Dataset",
    "training.datasets.reading.read_dataset",
    "training.datasets.writing.write_dataset",
    "workflows.exchange.exporting.write",
}


@pytest.mark.parametrize("name", sorted(python_names() | RELEASED_NAMES))
def test_every_python_name_can_be_imported(name):
    assert resolve_name(name)


def test_every_file_of_the_code_that_is_named_is_there():
    folders = "|".join(["tests", "benchmarks", *(path.parent.name for path in CHECKOUT.glob("*/__init__.py"))])
    named = re.findall(rf"`((?:{folders})/[\w/]+(?:\.py|\.js|/))`", TEXT)
    assert [name for name in named if not (CHECKOUT / name).exists()] == []


def test_every_page_that_the_code_names_is_there():
    modules = (module for package in CHECKOUT.glob("*/__init__.py") for module in package.parent.rglob("*.py"))
    named = re.findall(r"docs/[\w/-]+\.md", "".join(module.read_text(encoding="utf-8") for module in modules))
    assert named and [name for name in named if not (CHECKOUT / name).exists()] == []


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.prog)
def test_every_command_and_option_is_documented(command):
    assert "`" + " ".join(command.prog.split()[:2]) in (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8")
    options = {option for action in command._actions for option in action.option_strings} - {"-h", "--help"}
    assert [option for option in options if not re.search(f"{option}(?![\\w-])", TEXT)] == []


@pytest.mark.parametrize("example", examples("tinyspot"), ids=" ".join)
def test_every_example_is_a_valid_command(example):
    assert parser().parse_args(example[1:]).command == example[1]


def test_every_make_target_exists():
    for example in examples("make"):
        assert subprocess.run([*example, "--dry-run"], cwd=CHECKOUT, capture_output=True).returncode == 0


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    links = re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []
    assert page == PAGES[0] or f"({page.relative_to(CHECKOUT).as_posix()})" in PAGES[0].read_text(encoding="utf-8")
