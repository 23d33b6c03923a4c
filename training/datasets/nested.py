"""JSON and YAML, refused before a small file can become a deep or a vast structure. Both raise `Unreadable`."""

import json
import math
import re
from typing import Any

import yaml

from training.datasets.text import MAX_DEPTH, Unreadable

MAX_JSON_GROUPS = 10_000_000
MAX_JSON_VALUES = 50_000_000
MAX_YAML_EXPANDED = 2 * 10**6
JSON_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_TRAILING_COMMA = r",(?=\s*+[\]}])"


def load_json(text: str) -> tuple[Any, str]:
    """The content, and the text without its trailing commas. NaN and the infinities, which JSON lacks, are null."""
    if text.count("{") + text.count("[") > MAX_JSON_GROUPS:
        raise Unreadable(f"the JSON is over the limit of {MAX_JSON_GROUPS:,} objects and lists")
    if text.count(",") > MAX_JSON_VALUES:
        raise Unreadable(f"the JSON is over the limit of {MAX_JSON_VALUES:,} values")
    too_deep = Unreadable(f"the JSON is nested over {MAX_DEPTH} deep")
    decode = json.JSONDecoder(parse_constant=lambda _: None).decode
    try:
        try:
            content = decode(text)
        except json.JSONDecodeError:
            if not re.search(_TRAILING_COMMA, text):
                raise
            text = re.sub(f"({JSON_STRING})|{_TRAILING_COMMA}", r"\1", text)
            content = decode(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"not valid JSON: {error.msg}", error.lineno) from error
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise Unreadable("the JSON has a number that is too long") from error
    level: list[Any] = [[content]]
    for _ in range(MAX_DEPTH + 1):
        groups = (group.values() if isinstance(group, dict) else group for group in level)
        level = [value for group in groups for value in group if isinstance(value, (dict, list))]
    if level:
        raise too_deep
    return content, text


def load_yaml(text: str | bytes, loader: type[yaml.SafeLoader | yaml.BaseLoader] = yaml.SafeLoader) -> Any:
    try:
        _check_yaml(text)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise Unreadable(f"not valid YAML: {error.problem}", line) from error
    except yaml.YAMLError as error:
        raise Unreadable("not valid YAML: it holds something other than text") from error
    # PyYAML lets these through from a value such as 2026-13-01, or `!!bool maybe`.
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise Unreadable("not valid YAML: it holds a date, a number or a tagged value that cannot be read") from error


def _check_yaml(text: str | bytes) -> None:
    """Measure it as if every alias were written out, as merging or printing it would."""
    size: float = 0
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = math.inf  # Until it ends: it could hold itself.
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        line = event.start_mark.line + 1 if event.start_mark else None
        if len(opened) > MAX_DEPTH:
            raise Unreadable(f"the YAML is nested over {MAX_DEPTH} deep", line)
        if size > MAX_YAML_EXPANDED:
            cause = f"with its aliases written out, the YAML is over the limit of {MAX_YAML_EXPANDED // 10**6} MB"
            raise Unreadable(cause, line)
