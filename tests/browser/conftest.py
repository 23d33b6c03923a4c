"""The real app on the `store` fixture's data folder, and a Chromium page. Neither may contact anything else."""

from contextlib import nullcontext

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.support.live_app import LiveApp, chromium_path, launch_chromium
from tests.browser.driving import WAIT_MS, checked_page
from tests.browser.network import NAMES, Watch
from tests.conftest import need
from workflows.worker.supervisor import worker_lock

expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="session")
def playwright():
    need(chromium_path(), "Chromium is not installed")
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    with launch_chromium(playwright, NAMES) as launched:
        yield launched


@pytest.fixture
def watch(tmp_path):
    watching = Watch(tmp_path / "network.log")
    yield watching
    assert watching.logged("reached") == watching.expected


@pytest.fixture
def app(store, weights_folder, watch, request):
    with (
        worker_lock(store) if request.node.get_closest_marker("no_worker") else nullcontext(),
        LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder), **watch.settings}) as running,
    ):
        yield running


@pytest.fixture
def page(browser):
    with checked_page(browser) as opened:
        yield opened
