"""Mount the ES modules in web/static as Streamlit components."""

import getpass
from functools import cache
from typing import Any

import streamlit as st
from pydantic_core import to_json

from web import who
from web.context import STATIC, own_path, store

_LOADER = """
export default function ({ parentElement, data, setTriggerValue }) {
  const given = { ...data, props: JSON.parse(data.props), rerun: () => setTriggerValue("rerun", true) };
  import(`${location.origin}${data.path}/ui/shared/mount.js`).then(({ mount }) => mount(parentElement, given));
}
"""


@cache
def _component() -> Any:
    css = "".join(path.read_text(encoding="utf-8") for path in sorted((STATIC / "shared/styles").glob("*.css")))
    return st.components.v2.component("tinyspot", js=_LOADER, css=css)


def mount(module: str, **props: object) -> None:
    """Props are the only way that users' text reaches a module, so it always arrives as data."""
    name = who.name()
    shared = {"path": own_path(), "store": store().id, "user": name or getpass.getuser(), "signedIn": bool(name)}
    # As text, or Streamlit would import pandas to see whether they are a table, which holds up the first page.
    text = to_json(props, inf_nan_mode="null").decode()
    _component()(key=module.rpartition("/")[2], data={"module": module, "props": text, **shared})


def status_bar(collection_id: int | None) -> None:
    """The collection's progress, whether every verdict is saved, and the reviewer's name."""
    mount("layout/status", collection=collection_id)
