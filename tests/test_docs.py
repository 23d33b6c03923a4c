import re
import shlex
import subprocess
from pathlib import Path

import pytest

from cli.main import parser

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands():
    return next(action for action in parser()._actions if action.dest == "command").choices


def examples(start):
    """The lines of code blocks that begin so."""
    lines = "".join(re.findall(r"```\w*\n(.*?)```", TEXT, re.DOTALL)).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(f"{start} ")]


@pytest.mark.parametrize("name", commands())
def test_every_command_and_option_is_documented(name):
    assert f"`tinyspot {name}" in (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8")
    options = {option for action in commands()[name]._actions for option in action.option_strings} - {"-h", "--help"}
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    links = re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []
    assert page == PAGES[0] or f"({page.relative_to(CHECKOUT).as_posix()})" in PAGES[0].read_text(encoding="utf-8")
