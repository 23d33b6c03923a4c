"""nginx on loopback, set up as the manual says."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

from benchmarks.support.live_app import free_port
from tests.conftest import need
from tests.support.fixtures import eventually
from tests.support.team import CHECKOUT, HOST

PREFIX = "/spot"
CERTIFICATE = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={HOST}"


@contextmanager
def https_proxy(folder, app):
    """Yields the app's address as a browser knows it."""
    need(nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    folder.mkdir()
    files = "-keyout", "spot.key", "-out", "spot.crt"
    subprocess.run([*CERTIFICATE.split(), *files], cwd=folder, check=True, capture_output=True)
    port = free_port()
    (server,) = re.findall(r"```nginx\n(.*?)```", (CHECKOUT / "docs/deployment.md").read_text(encoding="utf-8"), re.S)
    ours = {"443": f"127.0.0.1:{port}", "8501": str(app.port), "spot.example.org": HOST, "/etc/ssl": str(folder)}
    server = re.sub("|".join(ours), lambda found: ours[found[0]], server)
    scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (settings := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {server} }}"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([nginx, "-p", folder, "-c", settings, "-e", "stderr"]) as process:
        try:
            eventually(listens)
            yield f"https://{HOST}:{port}{PREFIX}"
        finally:
            process.kill()
