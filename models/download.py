"""Download a published file, and check it against its pin."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx

from models.catalogue import Pin

TIMEOUT = httpx.Timeout(60, connect=10)


class _BadDownload(Exception):
    """A host answered, but not with the pinned file."""


def download_pin(pin: Pin, target: Path, report: Callable[[int], None]) -> list[str]:
    """Returns why each address failed, or nothing once one has worked."""
    target.parent.mkdir(exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    causes = []
    for url in pin.urls:
        try:
            _download(url, pin, partial, report)
        except (httpx.HTTPError, _BadDownload) as error:
            causes.append(f"{url}: {str(error) or type(error).__name__}")
        else:
            partial.replace(target)
            return []
        finally:
            partial.unlink(missing_ok=True)
    return causes


def _download(url: str, pin: Pin, target: Path, report: Callable[[int], None]) -> None:
    digest, done = hashlib.sha256(), 0
    with httpx.stream("GET", url, follow_redirects=True, timeout=TIMEOUT) as response, target.open("wb") as file:
        if not response.is_success:
            raise _BadDownload(f"refused with HTTP {response.status_code} {response.reason_phrase}")
        try:
            for chunk in response.iter_bytes(1 << 18):
                done += len(chunk)
                if done > pin.size:
                    raise _BadDownload(f"larger than the expected {pin.size:,} bytes")
                digest.update(chunk)
                file.write(chunk)
                report(done)
        except httpx.TransportError as error:
            raise _BadDownload(f"cut short ({str(error) or type(error).__name__})") from error
    if digest.hexdigest() != pin.sha256:
        short = f", and it is cut short at {done:,} of {pin.size:,} bytes" if done < pin.size else ""
        raise _BadDownload(f"the SHA-256 checksum is wrong{short}")
