"""What several browser tests do."""

import math
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from benchmarks.support.live_app import SCREEN
from tests.browser.network import strays

WAIT_MS = 60_000


@contextmanager
def checked_page(browser, **device):
    """No script on it may fail, and nothing on it may ask another host."""
    with browser.new_context(**{"viewport": SCREEN} | device) as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(WAIT_MS)
        page.on("pageerror", lambda error: errors.append(error.stack))
        outside = strays(page)
        yield page
        assert (errors, outside) == ([], [])
        assert not page.locator("[data-testid=stException], .unforeseen").count()


def crowd(count, score=0.9):
    """Boxes in reading order on a 1280 x 960 photo, each a little less sure than the last."""
    places = [(20 + 60 * (index % 20), 20 + 80 * (index // 20)) for index in range(count)]
    return [(x, y, x + 10, y + 22, score - index / 1000) for index, (x, y) in enumerate(places)]


def review_link(page):
    """A job's, not the menu's."""
    return page.get_by_test_id("stMain").get_by_role("link", name="Review", exact=True)


def saved(page):
    expect(page.get_by_test_id("saving")).to_have_text("✓ Saved")


def cards_on_screen(page, count):
    """The ids of the grid's cards, once they have all been drawn."""
    cards = page.get_by_test_id("crops").locator(".card")
    expect(cards).to_have_count(count)
    page.wait_for_timeout(150)
    return cards.evaluate_all("cards => cards.map((card) => Number(card.dataset.box))")


def sharp(page):
    expect(page.locator(".stage")).to_have_attribute("data-sharp", "true")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def vouch(page):
    """Enter, for a frame that has been looked at for longer than a double tap takes."""
    sharp(page)
    page.wait_for_timeout(400)
    page.keyboard.press("Enter")


def open_tab(page, name):
    page.get_by_role("tab", name=re.compile(f"^{name}")).click()
    sharp(page)


def on_screen(page, x, y):
    """Where a point of the picture is."""
    sharp(page)
    left, top, right, bottom = map(float, page.locator(".stage").get_attribute("data-view").split(","))
    canvas = page.get_by_test_id("canvas").bounding_box()
    return canvas["x"] + (x - left) / (right - left) * canvas["width"], canvas["y"] + (y - top) / (
        bottom - top
    ) * canvas["height"]


def drag(page, start, end, button="left"):
    """Between two points of the picture."""
    start, end = on_screen(page, *start), on_screen(page, *end)
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=3)
    page.mouse.up(button=button)


def pans_and_zooms(page, canvas, stage):
    """A drag on `canvas` takes the picture of `stage` along, and the wheel zooms about the pointer."""
    area = canvas.bounding_box()
    x, y = int(area["x"] + area["width"] / 2), int(area["y"] + area["height"] / 2)

    def under_pointer(after, at):
        before = stage.get_attribute("data-view")
        after()
        expect(stage).not_to_have_attribute("data-view", before)
        left, _, right, _ = map(float, stage.get_attribute("data-view").split(","))
        return left + (at - area["x"]) / area["width"] * (right - left), right - left

    page.mouse.move(x + 40, y)
    place, width = under_pointer(lambda: page.mouse.wheel(0, -300), x + 40)
    closer = pytest.approx((place, width / math.exp(0.6)), abs=width / area["width"])  # A screen pixel or two.
    assert under_pointer(lambda: page.mouse.wheel(0, -300), x + 40) == closer
    page.mouse.down()
    assert under_pointer(lambda: page.mouse.move(x, y), x) == closer
    page.mouse.up()


def slide(page, label, key, times):
    slider = page.get_by_role("slider", name=label)
    for _ in range(times):
        slider.press(key)
    slider.blur()


def choose(page, label, option):
    """A run of the page that ends just then closes the list, so it may have to be opened again."""
    field, wanted = page.get_by_role("combobox", name=label), page.get_by_role("option", name=option, exact=True)
    field.click()
    try:
        wanted.click(timeout=10_000)
    except PlaywrightTimeout:
        field.blur()
        field.click()
        wanted.click()
