"""A server that answers as Hugging Face does."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.bodies.get(unquote(self.path))
        self.send_response(401 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


@contextmanager
def hub_server():
    """`publish(repository, commit, files)` moves its main branch."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:

        def publish(repository, commit, files):
            rows = [{"rfilename": name, "lfs": {"sha256": hashlib.sha256(files[name]).hexdigest()}} for name in files]
            for revision in ("main", commit):
                listing = json.dumps({"sha": commit, "siblings": rows}).encode()
                server.bodies[f"/api/models/{repository}/revision/{revision}?blobs=true"] = listing
            server.bodies |= {f"/{repository}/resolve/{commit}/{name}": body for name, body in files.items()}

        server.asked, server.bodies, server.publish = [], {}, publish
        server.environment = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
