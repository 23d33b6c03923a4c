"""`tinyspot serve`."""

import errno
import socket
from argparse import Namespace
from pathlib import Path

from streamlit.web.cli import main as streamlit

from base.errors import BadRequest
from cli.status import DONE
from storage.store import Store
from workflows.accounts.access import require_accounts

APP = Path(__file__).parents[2] / "app.py"


def run(options: Namespace) -> int:
    require_accounts(Store(), [options.host, *options.allow_host])
    _require_free(options.host, options.port or 0)
    settings = [("server.address", options.host), ("server.port", options.port), ("server.baseUrlPath", options.prefix)]
    if options.host not in ("", "0.0.0.0", "::"):
        settings.append(("browser.serverAddress", f"[{options.host}]" if ":" in options.host else options.host))
    if options.allow_host:
        own = "localhost", "127.0.0.1", options.host
        settings += [("server.allowedHosts", name) for name in (*options.allow_host, *own)]
    flags = [f"--{name}={value}" for name, value in settings if value is not None]
    # Streamlit's own command, because it alone reads the config.toml beside app.py.
    streamlit(["run", str(APP), *flags], standalone_mode=False)
    return DONE


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise BadRequest(f"Port {port} is in use, or reserved. Choose another with --port N.") from error
        raise BadRequest(f"{host} is not an address of this machine. Choose another with --host H.") from error
