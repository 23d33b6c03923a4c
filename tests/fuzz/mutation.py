"""Seeded damage to bytes, text and JSON."""

import copy
import re

# What parsers stumble on, as text and as the fields of a binary header.
WORDS = [
    *("", "0", "-1", "-0", "1e308", "1e-320", "1e999", "nan", "inf", "9" * 5000, "2147483648", "0x1f", "1_0", "1,5"),
    *(
        "²",
        "٣",
        "\0",
        "\ufeff",
        "\x1a",
        "\u2028",
        "\r",
        "\n",
        "\t",
        '"',
        "'",
        "\\",
        "\\ud800",
        "..",
        "/",
        "C:\\",
        "%00",
    ),
    *("[", "]", "{", "}", "<", ">", "</", "&", "&#0;", "<![CDATA[", ";", ",", ":", "# ", "a" * 300, " " * 3000),
    *("*a", "&a ", "<<: ", "!!bool ", "!!timestamp ", "!!binary ", "!!set ", "!!int ", "? ", "---", "2026-13-01"),
]
FIELDS = [
    value.to_bytes(size, order)
    for size in (1, 2, 4)
    for value in (0, 1, 2, 3, 5, 8, 12, 16, 32, 2 ** (8 * size - 1) - 1, 2 ** (8 * size - 1), 2 ** (8 * size) - 1)
    for order in ("little", "big")
]
VALUES = [
    *(None, True, 0, -1, 1, 2, 0.5, 2**31, 2**53 - 1, 2**63, 10**400, 1e15, -1e15, 1e308, -1e308, 1e-320),
    *(float("nan"), float("inf"), float("-inf"), "", " ", "1", "nan", "\0", "\ud800", "../a", "a" * 5000, "0001-01-01"),
    *([], [[]], [None], [0, 0, 0, 0], [[1, 2, 3, 4, 5, 6]], {}, {"": {}}),
]


def of_bytes(rng, content, within=None):
    """`within` is a range of the content that holds its structure, where most of the damage goes."""
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.choice(within) if within and rng.random() < 0.8 else rng.randrange(len(content) + 1)
        kind, field, length = rng.random(), rng.choice(FIELDS), rng.choice([1, 4, 50, 500])
        if kind < 0.6:
            content[at : at + len(field)] = field
        elif kind < 0.88:
            content[at : at + 1] = rng.randbytes(1)
        elif kind < 0.92:
            del content[at : at + length]
        elif kind < 0.96:
            content[at:at] = content[at : at + length]
        else:
            del content[at:]
    return bytes(content)


def of_text(rng, text):
    tokens = re.findall(r"[\w.+-]+|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(tokens))
        word = rng.choice(WORDS if rng.random() < 0.8 else tokens)
        tokens[at] = rng.choice([word, word, word + tokens[at], "".join(tokens[at : at + 20])])
    return "".join(tokens)


def of_json(rng, content):
    """Still JSON, or Python's idea of it, with values replaced or removed."""
    content = copy.deepcopy(content)
    for _ in range(rng.choice([1, 1, 2, 3])):
        if places := list(_places(content)):
            group, key = rng.choice(places)
            if rng.random() < 0.1:
                del group[key]
            else:
                alike = [
                    value for value in VALUES if isinstance(value, int | float) == isinstance(group[key], int | float)
                ]
                group[key] = copy.deepcopy(rng.choice(rng.choice([VALUES, alike])))
    return content


def _places(group):
    for key in group if isinstance(group, dict) else range(len(group)):
        yield group, key
        if isinstance(group[key], dict | list):
            yield from _places(group[key])
