"""Servers on loopback that take notifications. Each `address` is one for Apprise."""

import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


class Web(BaseHTTPRequestHandler):
    """It answers with each of `server.statuses` first, and only once `server.open` is set."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.open.wait()
        if (status := next(self.server.statuses, 200)) == 200:
            self.server.received.append(self.path.encode() + body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


class Mqtt(socketserver.StreamRequestHandler):
    def handle(self):
        while kind := self.rfile.read(1):
            digits = [self.rfile.read(1)[0]]
            while digits[-1] > 127:
                digits.append(self.rfile.read(1)[0])
            packet = self.rfile.read(sum(digit % 128 * 128**place for place, digit in enumerate(digits)))
            if kind[0] >> 4 == 1:  # CONNECT
                self.wfile.write(b"\x20\x02\x00\x00")
            if kind[0] >> 4 == 3:  # PUBLISH
                self.server.received.append(packet)


@contextmanager
def receiving(handler, address):
    """`address` has {} for the host and port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.received, server.statuses, server.open = [], iter(()), threading.Event()
        server.address = address.format(f"127.0.0.1:{server.server_address[1]}")
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
