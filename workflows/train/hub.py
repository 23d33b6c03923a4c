"""Keep a checkpoint from Hugging Face, named as OWNER/REPOSITORY[:FILE][@REVISION] or by its page's address."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field, ValidationError

from models.weights import ModelError
from storage.store import Store
from workflows.names import printable
from workflows.train import registry, wording

HOME = "https://huggingface.co"
MAX_BYTES, MAX_LISTING_BYTES = 10**9, 20 * 10**6
_REPOSITORY = r"(?P<repository>[A-Za-z0-9][\w.-]*/\w[\w.-]*)"
_NAME = re.compile(rf"{_REPOSITORY}(?::(?P<file>[^@]+))?(?:@(?P<revision>\w[\w./-]*))?", re.ASCII)
_ADDRESS = re.compile(
    rf"https://(?:huggingface|hf)\.co/{_REPOSITORY}"
    r"(?:/(?:tree|blob|resolve)/(?P<revision>\w[\w.-]*)(?:/(?P<file>[^?#]+))?)?/?(?:[?#].*)?",
    re.ASCII,
)
_FILE_SUFFIXES = (".pt", ".pth", ".onnx", ".safetensors", ".engine", ".yaml")


class HubName(NamedTuple):
    repository: str
    file: str | None = None
    revision: str | None = None

    def __str__(self) -> str:
        file, revision = f":{self.file}" if self.file else "", f"@{self.revision}" if self.revision else ""
        return printable(self.repository + file + revision)


class _Content(BaseModel):
    sha256: str


class _File(BaseModel):
    rfilename: str
    lfs: _Content | None = None


class _Listing(BaseModel):
    sha: str = Field(pattern="^[0-9a-f]{40}$")
    siblings: list[_File] = []


def parsed(text: str) -> HubName | None:
    """None for what reads as a file's path: a slip in one must not be sent anywhere."""
    if found := _ADDRESS.fullmatch(text.strip()):
        return HubName(found["repository"], found["file"] and unquote(found["file"]), found["revision"])
    found = _NAME.fullmatch(text.strip())
    if not found or found["repository"].lower().endswith(_FILE_SUFFIXES):
        return None
    return HubName(*found.group("repository", "file", "revision"))


def named_in_command(text: str) -> HubName | None:
    """Where the owner's name is that of a folder here, a path is meant."""
    return None if "://" not in text and os.path.lexists(text.partition("/")[0]) else parsed(text)


def keep(
    store: Store, name: HubName, progress: Callable[[int, int], None] = lambda done, total: None
) -> registry.RegisteredModel:
    """Fetch it, try it as any upload is tried, and keep it. Raises ModelError.

    A name gives the same model, with no network, for as long as that is kept, whatever the repository holds later.
    """
    if model := registry.with_hash(store, store.setting(f"hub name {name}", "")):
        return model
    from base.downloads import DownloadError, download  # Its HTTP client is slow to import, and seldom needed.

    server, scratch = (os.environ.get("HF_ENDPOINT") or HOME).rstrip("/"), store.media.scratch_path()
    try:
        listed = f"{server}/api/models/{name.repository}/revision/{quote(name.revision or 'main', safe='')}?blobs=true"
        download(listed, scratch, MAX_LISTING_BYTES, lambda done, total: None)
        listing = _Listing.model_validate_json(scratch.read_bytes())
        file = _checkpoint(name, listing)
        address = f"{server}/{name.repository}/resolve/{listing.sha}/{quote(file.rfilename)}"
        download(address, scratch, MAX_BYTES, progress, file.lfs.sha256 if file.lfs else None)
        content = scratch.read_bytes()
    except DownloadError as error:
        hint = " Check the name: only public models can be had." if re.search(r"HTTP 40[134]", str(error)) else ""
        raise ModelError(f"{name} could not be fetched from Hugging Face: {error}.{hint}") from error
    except ValidationError as error:
        raise ModelError(f"{name} could not be fetched: the answer is not Hugging Face's list of files.") from error
    finally:
        store.media.release(scratch)
    model = registry.add_upload(store, f"{Path(name.repository).name}.pt", content)
    pinned = HubName(name.repository, file.rfilename, listing.sha)
    store.set_setting(f"hub origin {model.id}", str(pinned))
    for each in (pinned, name):
        store.set_setting(f"hub name {each}", model.sha256)
    return model


def _checkpoint(name: HubName, listing: _Listing) -> _File:
    """The one that is named, or the only one, or the only best.pt."""
    files = [file for file in listing.siblings if file.rfilename.endswith((".pt", ".pth"))]
    if not files:
        raise ModelError(f"{name.repository} holds no checkpoint that ends in .pt or .pth.")
    best = [file for file in files if PurePosixPath(file.rfilename).name == "best.pt"]
    fitting = [file for file in files if file.rfilename == name.file] if name.file else best or files
    if len(fitting) == 1:
        return fitting[0]
    choices = ", ".join(str(name._replace(file=file.rfilename)) for file in files[:20])
    raise ModelError(f"Name one of the checkpoints that {name.repository} holds: {choices}")


def origin(store: Store, model: registry.RegisteredModel) -> str:
    """Of any kept model, as a sentence."""
    if model.record or not (pinned := store.setting(f"hub origin {model.id}", "")):
        return wording.origin(model)
    return f"Fetched from Hugging Face on {model.created_at:%Y-%m-%d %H:%M}, as {pinned}."
