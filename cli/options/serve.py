"""`tinyspot serve`."""

from typing import Any
from urllib.parse import urlsplit


def port(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**16:
        raise ValueError
    return number


def host_name(text: str) -> str:
    """A whole address will do too."""
    if not (name := urlsplit(text if "//" in text else f"//{text}").hostname):
        raise ValueError
    return name


def add(commands: Any) -> None:
    serve = commands.add_parser("serve", help="start the app and its worker")
    serve.add_argument("--port", type=port, metavar="N", help="default: the first free one from 8501")
    serve.add_argument(
        "--host", default="127.0.0.1", metavar="H", help="any but loopback needs accounts (default: %(default)s)"
    )
    serve.add_argument(
        "--allow-host",
        type=host_name,
        action="append",
        default=[],
        metavar="NAME",
        help="the name that browsers use, as behind a proxy; it needs accounts, and can be repeated",
    )
    serve.add_argument("--prefix", metavar="PATH", help="serve under this path, such as /spot")
    serve.set_defaults(module="cli.commands.serve")
