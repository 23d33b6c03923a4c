"""JSON, YAML and XML, refused before a small file can become a deep or a vast structure. All raise `Unreadable`."""

import gc
import json
import math
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import numpy as np
import yaml

from training.datasets.text import MAX_DEPTH, MAX_NAME, Unreadable, read_text

MAX_JSON_GROUPS = 10_000_000
MAX_JSON_VALUES = 50_000_000
MAX_YAML_EXPANDED = 2 * 10**6
MAX_XML_BYTES = 20 * 10**6
MAX_ELEMENTS = 500_000
JSON_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_TRAILING_COMMA = r",(?=\s*+[\]}])"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def load_json(text: str) -> tuple[Any, str]:
    """The content, and the text without its trailing commas. NaN and the infinities, which JSON lacks, are null."""
    if text.count("{") + text.count("[") > MAX_JSON_GROUPS:
        raise Unreadable(f"the JSON is over the limit of {MAX_JSON_GROUPS:,} objects and lists")
    if text.count(",") > MAX_JSON_VALUES:
        raise Unreadable(f"the JSON is over the limit of {MAX_JSON_VALUES:,} values")
    too_deep = Unreadable(f"the JSON is nested over {MAX_DEPTH} deep")
    decode = json.JSONDecoder(parse_constant=lambda _: None).decode
    collecting = gc.isenabled()
    gc.disable()  # It would go through the millions of new objects again and again, and take most of the time.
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
    finally:
        if collecting:
            gc.enable()
    if _depth(text) > MAX_DEPTH:
        raise too_deep
    return content, text


def _depth(text: str) -> int:
    """Of valid JSON, from its brackets outside strings."""
    plain = text.encode(errors="replace")
    if b"\\" in plain:
        plain = plain.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(2 * opens.astype(np.int8) - 1, dtype=np.int32).max(initial=0))


def objects(value: object, what: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not set(map(type, value)) <= {dict}:
        raise Unreadable(f"{what} must be a list of objects")
    return value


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


class XmlTree(ElementTree.TreeBuilder):
    """Remembers the line of each element."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        text = read_text(file, MAX_XML_BYTES)
        self.lines: dict[Element, int] = {}
        self._depth = 0
        self._skipped = text[: len(text) - len(text.lstrip())].count("\n")
        # Late: a recipe is read through this module, on machines that only train.
        from defusedxml import DefusedXmlException
        from defusedxml.ElementTree import DefusedXMLParser

        self._parser = DefusedXMLParser(target=self)
        self._parser.parser.AttlistDeclHandler = self._refuse_defaults
        try:
            self._parser.feed(text.lstrip())
            self.root: Element = self._parser.close()
        except ElementTree.ParseError as error:
            cause = f"not valid XML: {expat.ErrorString(error.code)}"
            raise Unreadable(cause, error.position[0] + self._skipped) from error
        except DefusedXmlException as error:
            raise Unreadable("XML that defines entities is refused") from error

    def _refuse_defaults(self, *_: object) -> None:
        """Like an entity or a namespace, a default is written once and copied into every element."""
        raise Unreadable("XML that defines attributes is refused")

    def start_ns(self, prefix: str, uri: str) -> None:
        if len(uri) > MAX_NAME:
            raise Unreadable(f"a namespace is over the limit of {MAX_NAME} characters")

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable(f"the XML is nested over {MAX_DEPTH} deep")
        if len(self.lines) >= MAX_ELEMENTS:
            raise Unreadable(f"the XML is over the limit of {MAX_ELEMENTS:,} elements")
        element = super().start(tag, attrs)
        self.lines[element] = self._parser.parser.CurrentLineNumber + self._skipped
        return element

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)
