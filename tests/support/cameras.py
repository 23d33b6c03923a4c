"""Network cameras on loopback, which play pictures in real time and ask for a password."""

import base64
import ipaddress
import itertools
import re
import socketserver
import ssl
import struct
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import av
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from detector.crops import jpeg

PASSWORD = "s3cret-word"
RATE = 10
_LOGIN = f"Basic {base64.b64encode(f'ann:{PASSWORD}'.encode()).decode()}"
_CHALLENGE = 'WWW-Authenticate: Basic realm="camera"\r\n'
_SDP = "v=0\r\ns=Camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


class Certificate:
    """Self-signed, for 127.0.0.1. `file` holds it with its key."""

    def __init__(self, file):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string(f"CN={file.stem}")
        valid = now - timedelta(days=1), now + timedelta(days=1)
        draft = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *valid)
        hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        signed, pem = draft.add_extension(hosts, False).sign(key, hashes.SHA256()), serialization.Encoding.PEM
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        file.write_bytes(signed.public_bytes(pem) + secret)
        self.file, self.fingerprint = file, signed.fingerprint(hashes.SHA256()).hex()
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(file)


class Camera(socketserver.ThreadingTCPServer):
    """Plays `pictures` over and over. While `is_up` is false, it hangs up on everyone.

    `heard` has each request, after the certificate of its connection.
    """

    daemon_threads = True

    def __init__(self, scheme, pictures, certificate=None):
        super().__init__(("127.0.0.1", 0), {"http": _Mjpeg, "rtsp": _Rtsp}[scheme.removesuffix("s")])
        self.certificate, self.heard, self.moved_to = certificate, [], None
        self.pictures, self.is_up, self.plays = pictures, True, 0
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{scheme}://ann:{PASSWORD}@{self.host}/video"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def play(self):
        self.plays += 1
        for number in itertools.takewhile(lambda _: self.is_up, itertools.count()):
            pictures = self.pictures
            yield number, pictures[number % len(pictures)]
            time.sleep(1 / RATE)

    def __exit__(self, *_):
        self.is_up = False
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def setup(self):
        if certificate := self.server.certificate:
            self.request = certificate.context.wrap_socket(self.request, True, do_handshake_on_connect=False)
        self.certificate = certificate
        super().setup()

    def finish(self):
        super().finish()
        self.request.close()

    def handle(self):
        with suppress(OSError):
            while self.server.is_up and (request := self.read_request()) and self.answer(request):
                pass

    def read_request(self):
        if request := b"".join(itertools.takewhile(bytes.strip, self.rfile)).decode():
            self.server.heard.append((self.certificate, request))
        return request


class _Mjpeg(_Handler):
    def answer(self, request):
        if self.server.moved_to:
            self.wfile.write(f"HTTP/1.0 302 Found\r\nLocation: {self.server.moved_to}\r\n\r\n".encode())
            return
        if _LOGIN not in request:
            self.wfile.write(f"HTTP/1.0 401 Unauthorized\r\n{_CHALLENGE}\r\n".encode())
            return
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n")
        for _, rgb in self.server.play():
            file = jpeg(rgb)
            self.wfile.write(
                b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(file), file)
            )


class _Rtsp(_Handler):
    def answer(self, request):
        status, headers, body = "200 OK", "Session: 1\r\n", ""
        if _LOGIN not in request:
            status, headers = "401 Unauthorized", _CHALLENGE
        elif request.startswith("DESCRIBE"):
            headers, body = f"Content-Type: application/sdp\r\nContent-Length: {len(_SDP)}\r\n", _SDP
        elif request.startswith("SETUP"):
            headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        turn = re.search(r"CSeq: \d+", request)[0]
        self.wfile.write(f"RTSP/1.0 {status}\r\n{turn}\r\n{headers}\r\n{body}".encode())
        return self.stream() if request.startswith("PLAY") and _LOGIN in request else True

    def stream(self):
        """Slices are small enough for a packet each."""
        encoder, serial = av.CodecContext.create("libx264", "w"), itertools.count()
        encoder.height, encoder.width = self.server.pictures[0].shape[:2]
        encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, RATE)
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "g": "10", "slice-max-size": "1200"}
        for number, rgb in self.server.play():
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts = number
            units = re.split(rb"\0?\0\0\x01", b"".join(map(bytes, encoder.encode(frame))))[1:]
            for unit in units:
                kind = 96 | 128 * (unit is units[-1])
                packet = struct.pack(">BBHII", 128, kind, next(serial) % 2**16, number * 90_000 // RATE, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
