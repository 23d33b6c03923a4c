"""The Models page fetches a checkpoint by its name."""

import pytest
from playwright.sync_api import expect

from tests.support.hub import hub_server
from workflows.train import registry


@pytest.fixture
def server(monkeypatch, watch):
    with hub_server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        watch.expected.add(f"127.0.0.1:{server.server_port}")
        yield server


@pytest.mark.no_worker
def test_a_name_is_fetched_once_and_shown_with_its_revision(server, store, app, page, weights_folder):
    server.publish("ann/aerial", "a" * 40, {"best.pt": (weights_folder / "yolo11n.pt").read_bytes()})
    page.goto(f"{app.url}/models")
    name, fetch = page.get_by_label("Add a model from Hugging Face"), page.get_by_role("button", name="Fetch")
    for typed, cause in (("<b>aerial", "as owner/repository"), ("ann/absent", "Check the name")):
        name.fill(typed)
        fetch.click()
        expect(page.get_by_role("alert")).to_contain_text(cause)
    name.fill("ann/aerial")
    fetch.dblclick()
    expect(page.get_by_text(f"ann/aerial:best.pt@{'a' * 40}")).to_be_visible(timeout=120_000)
    assert [model.name for model in registry.listed(store)] == ["aerial-1"]
