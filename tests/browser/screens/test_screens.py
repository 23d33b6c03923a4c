"""Every page on a phone, a tablet and a laptop, and review by touch alone. One app serves them all."""

import json
import re
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

from benchmarks.support.live_app import LiveApp
from storage.schema import corners_of
from storage.store import Store
from tests.browser.driving import cards_on_screen, checked_page, crowd, on_screen, saved, sharp
from tests.browser.screens.filled import LONG, fill, show_camera, walker
from tests.support.fixtures import box_rows, record, seed, states
from workflows.review import views
from workflows.worker.supervisor import worker_lock

SIZES = {390: 844, 820: 1180, 1366: 768}
MENU = ["Add footage", "Live", "Review", "Gallery", "Results", "Labels", "Models"]
# Each page's way through the menu, what shows that it is drawn, and its tabs with the same.
PAGES = [
    (["Review"], ".crops .card", {"Frames": ".stage[data-sharp=true]", "Video": ".timeline[data-length]"}),
    (["Gallery"], ".gallery .card", {}),
    (["Live"], ".live-stage canvas", {}),
    (["Add footage"], ".dropzone", {}),
    (["Results", "Overview"], ".tinyspot-shares", {}),
    (["Results", "Events"], ".events td", {}),
    (["Results", "Map"], ".map .legend", {}),
    (["Results", "Export"], ".tinyspot-download", {}),
    (["Labels", "Import"], ".dropzone", {}),
    (["Labels", "Audit"], ".audit .card", {"Summary": ".findings td"}),
    (["Models", "Train"], ".tinyspot-banner", {}),
    (["Models", "Compare"], ".tinyspot-figures", {"Pictures": ".stage[data-sharp=true]"}),
    (["Models", "Studies"], ".tinyspot-verdicts", {"Runs": ".tinyspot-study td"}),
    (["Models", "All models"], ".st-key-in-use", {}),
]
# Every rule, on the whole page, with nothing excused. Only the frame of the webcam's library is left out.
RUN_AXE = """async () => {
  const options = { resultTypes: ["violations"], iframes: false, preload: false };
  const { violations } = await axe.run(options);
  return violations.flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html} ${node.failureSummary}`));
}"""
FINGER_PX = 44


@pytest.fixture(scope="module")
def filled(tmp_path_factory, weights_folder):
    store = Store(tmp_path_factory.mktemp("screens") / "data")
    photo = seed(store, crowd(40), collection="Touch", size_wh=(1280, 960))
    video = record(store, {1: walker}, collection="Touch video")
    show_camera(store, fill(store, weights_folder))
    with worker_lock(store), LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder)}) as app:
        yield store, app.url, photo, video


def comes_true(page, condition, arg=None):
    try:
        page.wait_for_function(condition, arg=arg, timeout=10_000)
    except TimedOut:
        return False
    return True


def prepare(page, url):
    page.goto(url)
    page.evaluate(Path(__file__).with_name("faults.js").read_text())
    page.add_style_tag(content="* { transition: none !important; }")


def faults_at(page, width):
    page.set_viewport_size({"width": width, "height": SIZES[width]})
    expect(page.locator(f"[data-testid=stSidebar][data-collapsed={str(width > 768).lower()}]")).to_have_count(0)
    if width > 768:
        expect(page.get_by_test_id("stTopNav").locator("> :not([inert])")).to_have_text(MENU)
    else:  # The menu is in the sidebar.
        expect(page.get_by_test_id("stExpandSidebarButton")).to_be_visible()
    return [] if comes_true(page, "name => !layoutFaults(name).length", LONG) else page.evaluate("layoutFaults", LONG)


def axe_faults(page, scheme):
    page.emulate_media(color_scheme=scheme)
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
    return page.evaluate(RUN_AXE)


def go(page, way):
    menu = page.get_by_test_id("stTopNav")
    menu.get_by_text(way[0], exact=True).click()
    if way[1:]:
        page.get_by_role("menuitem", name=way[1], exact=True).click()
    page.mouse.move(0, 0)
    marked = """(menu, name) => [...menu.querySelectorAll("a, button")]
        .filter((item) => getComputedStyle(item).backgroundColor !== "rgba(0, 0, 0, 0)")
        .map((item) => item.textContent).join() === name"""
    page.wait_for_function(f"([menu, name]) => ({marked})(menu, name)", arg=[menu.element_handle(), way[0]])


def test_every_page_fits_every_screen_and_passes_axe(filled, page):
    prepare(page, f"{filled[1]}/import")
    page.evaluate(AXE_SCRIPT)
    faults, menu_places = {}, set()
    for way, drawn, tabs in PAGES:
        go(page, way)
        for tab, sign in {"": drawn, **tabs}.items():
            if tab:
                page.get_by_role("tab", name=tab, exact=True).click()
            expect(page.locator(sign).filter(visible=True).first).to_be_visible()
            expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
            for width, scheme in ((390, None), (820, "dark"), (1366, "light")):
                found = faults_at(page, width) + (axe_faults(page, scheme) if scheme else [])
                faults |= {f"{way[-1]} {tab} at {width}": found} if found else {}
                menu_places |= {link.bounding_box()["x"] for link in page.get_by_test_id("stTopNavLink").all()[:1]}
    assert not faults, json.dumps(faults, indent=1)
    assert len(menu_places) == 1

    go(page, ["Review"])
    page.get_by_role("tab", name="Crops").click()
    cards_on_screen(page, 40)

    def refuse(route):
        (action,) = route.request.post_data_json["actions"]
        route.fulfill(json={"refused": {action["id"]: f"{LONG} cannot be stored. " * 3}})

    page.route("**/submit", refuse)
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("saving")).to_contain_text("not stored")
    for width in SIZES:
        assert faults_at(page, width) == []
        assert page.locator(".card .tile").first.bounding_box()["width"] >= 72


def swipe(page, *fingers):
    """Each finger is the point of the picture where it lands, and where it lifts."""
    paths = [(on_screen(page, *start), on_screen(page, *end)) for start, end in fingers]
    session = page.context.new_cdp_session(page)
    for step in range(5):
        points = [{"x": x + (x2 - x) * step / 4, "y": y + (y2 - y) * step / 4} for (x, y), (x2, y2) in paths]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def view_of(page):
    sharp(page)
    return [float(edge) for edge in page.locator(".stage").get_attribute("data-view").split(",")]


def test_review_by_touch_alone(filled, browser):
    store, url, photo, video = filled
    with checked_page(browser, has_touch=True, viewport={"width": 768, "height": 1024}) as page:

        def tap(name, role="button"):
            control = page.get_by_role(role, name=name)
            assert min(control.bounding_box()[side] for side in ("width", "height")) >= FINGER_PX
            control.tap()

        def fits():
            assert page.evaluate("layoutFaults", LONG) == []

        prepare(page, f"{url}/review?collection=Touch&order=confidence")
        cards = page.locator(".crops .card")
        assert cards_on_screen(page, 40) == photo.boxes
        fits()
        cards.nth(0).locator(".tile").tap()
        cards.nth(2).get_by_role("button", name="Enlarge").tap()
        assert page.locator("dialog .tile").bounding_box()["width"] > 300
        tap("Unsure")
        cards.nth(4).get_by_role("button", name="Enlarge").tap()
        tap("in its frame")
        expect(page.get_by_test_id("selection")).to_contain_text("0.90")
        tap("Back to crops")
        cards_on_screen(page, 40)
        cards.last.scroll_into_view_if_needed()
        cards_on_screen(page, 40)
        tap("are people")
        expect(cards).to_have_count(0)
        saved(page)
        assert states(store, *photo.boxes) == ["rejected", "confirmed", "unsure"] + ["confirmed"] * 37
        tap("Undo")
        expect(cards).to_have_count(40)
        saved(page)
        assert set(states(store, *photo.boxes)) == {"waiting"}

        tap(re.compile("^Frames"), "tab")
        left, _, right, _ = view_of(page)
        fits()
        # A finger's breadth from the last box, which is 6 px wide on screen.
        page.touchscreen.tap(*on_screen(page, 1165, 140))
        expect(page.get_by_test_id("selection")).to_contain_text("0.86")
        tap("Reject")
        tap("Fit")
        tap("Draw")
        swipe(page, ((600, 400), (660, 520)))
        expect(page.get_by_test_id("selection")).to_contain_text("drawn")
        # Though the tool draws, two fingers only zoom.
        swipe(page, ((530, 460), (430, 460)), ((730, 460), (830, 460)))
        closer = view_of(page)
        assert closer[2] - closer[0] == pytest.approx((right - left) / 2, rel=0.02)
        tap(re.compile("^Select"))
        swipe(page, ((500, 460), (550, 460)))
        assert view_of(page)[0] == pytest.approx(closer[0] - 50, abs=2)
        swipe(page, ((675, 535), (695, 555)))
        saved(page)
        (drawn,) = [box["id"] for box in views.frame(store, photo.frame)["boxes"] if box["score"] is None]
        assert corners_of(*box_rows(store, drawn)) == pytest.approx((600, 400, 680, 540), abs=3)
        assert states(store, *photo.boxes) == ["waiting"] * 39 + ["rejected"]

        prepare(page, f"{url}/review?frame={video.frames[0]}")
        expect(page.get_by_test_id("timeline")).to_have_attribute("data-played", "0,0")
        fits()
        page.touchscreen.tap(*on_screen(page, 17, 120))
        tap("Confirm")
        page.get_by_test_id("timeline").tap()
        expect(page.get_by_test_id("timeline")).to_have_attribute("data-played", "2.5,2.5")
        saved(page)
        assert set(states(store, *video.tracks[1])) == {"confirmed"}
