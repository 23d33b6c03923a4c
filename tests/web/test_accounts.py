"""One shared server, asked by strangers, reviewers and admins."""

import re
import uuid
from unittest.mock import Mock

import pytest
from starlette.routing import Mount, WebSocketRoute
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes
from websockets.exceptions import ConnectionClosed, InvalidStatus

from app import PAGES
from storage.store import Store
from tests.support.fixtures import act, count_verdicts, record, seed
from tests.support.learning import data_set, made_up_model
from tests.support.team import HOST, PASSWORD, STREAMLIT, odd, sign_in, visitor, with_team, without_worker
from tests.web.sockets import drawn, open_socket, run_page
from web.routes.table import routes
from workflows import accounts, model_choice, tasks
from workflows.exchange import import_task

PAGE_NAMES = [name for section in PAGES.values() for name in section]
ADMINS_ROUTES = {"/tinyspot/models/1/file", "/tinyspot/map/tiles/1/1/1"}
# A new route is in one list or the other, so somebody has thought about who may call it.
REVIEWERS_ROUTES = """
    fit_box review_outlook same_person slider_start
    audit_summary compared_boxes compared_pictures comparisons datasets drop_dataset event_page events.csv frame
    frame_beside frames gallery ground_map history jobs
    live_dismiss live_people live_view map_cards next_crops next_suspects open_dataset open_job play read_dataset
    add_zone change_zone delete_zone
    map_person other_views set_note
    sign-in sign-out spot_checked spot_start spot_state start_clip submit tally tasks timeline timeline_list
    timeline_start to_complete ui
"""
ADMINS_WIDGETS = re.compile(
    "delete|remove|cancel|rename|roll back|adopt|^train|^start|^compare|accept"
    "|checkpoint|folder|copy of|the server|base map|ground above|^terrain$",
    re.IGNORECASE,
)
# Streamlit reads every other field as Markdown or HTML, or might.
PLAIN_FIELDS = {
    "Text.body",
    "Code.code_text",
    "Selectbox.options",
    "Selectbox.raw_value",
    "MultiSelect.options",
    "TextInput.default",
    "BidiComponent.json",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return with_team(Store(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="module")
def photo(store):
    return seed(store, [(10, 10, 16, 24, 0.5)])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module")
def app(store, photo, root, weights_folder):
    made_up_model(store)
    settings = {"TINYSPOT_WEIGHTS": str(weights_folder), "TINYSPOT_ROOTS": str(root)}
    command = (*STREAMLIT, "--server.allowedHosts", HOST, "--server.allowedHosts", "127.0.0.1", "--server.port")
    with without_worker(store, settings, command) as running:
        yield running


@pytest.fixture
def client(app):
    with visitor(app) as opened:
        yield opened


def signed_in(app, name):
    with visitor(app) as client:
        assert sign_in(client, name).status_code == 303
        yield client


@pytest.fixture(scope="module")
def admin(app):
    yield from signed_in(app, "ann")


@pytest.fixture(scope="module")
def reviewer(app):
    yield from signed_in(app, "ben")


def walk(table, above=""):
    """Each method and path, with 1 for every parameter."""
    for route in table:
        path = above + re.sub(r"{.*?}", "1", route.path)
        if isinstance(route, Mount):
            yield from walk(route.routes, path) if route.routes else [("GET", f"{path}/index.html")]
        else:
            methods = ["SOCKET"] if isinstance(route, WebSocketRoute) else sorted(route.methods or ["GET"])
            yield from ((method, path) for method in methods)


def test_a_stranger_gets_the_sign_in_page_and_nothing_else(app, client):
    table = {*walk([*routes(), *create_streamlit_routes(Mock())]), *(("GET", f"/{name}") for name in ["", *PAGE_NAMES])}
    assert {("GET", "/media/1"), ("PUT", "/_stcore/upload_file/1/1"), ("GET", "/tinyspot/tasks/1/file")} < table
    assert [path for method, path in table if method == "SOCKET"] == ["/_stcore/stream"]
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(app)
    lookalikes = ["/tinyspot/sign-in/", "/tinyspot/sign-in/%2e%2e/frames/1/thumbnail", "/tinyspot/tally?/sign-in"]
    asked = [*(each for each in table if each[0] != "SOCKET"), *(("GET", path) for path in lookalikes)]
    assert {path for method, path in asked if client.request(method, path).status_code != 401} == {"/tinyspot/sign-in"}


def test_each_route_is_for_reviewers_or_for_admins(reviewer, admin):
    table = [each for each in walk(routes()) if "/sign-" not in each[1]]
    assert {path for method, path in table if reviewer.request(method, path).status_code == 403} == ADMINS_ROUTES
    others = {path.split("/")[2] for _, path in walk(routes()) if path not in ADMINS_ROUTES}
    assert others == set(REVIEWERS_ROUTES.split())
    assert admin.get("/tinyspot/models/1/file").status_code == 200


def test_no_page_gives_a_reviewer_an_admins_widget(app, store, reviewer, admin):
    tasks.start(store, "export", "Waiting", None, {})

    def offered(client):
        with open_socket(app, client) as socket:
            return {label for name in PAGE_NAMES for label in run_page(socket, name) if ADMINS_WIDGETS.search(label)}

    assert offered(admin) >= {
        "Delete collection",
        "Cancel",
        "Folder or zip",
        "Compare",
        "Start from",
        "Load a base map",
        "Ground above take-off, m",
    }
    assert offered(reviewer) == set()


def test_a_forged_press_does_nothing_for_a_reviewer(app, store, reviewer, admin):
    with open_socket(app, admin) as admins, open_socket(app, reviewer) as reviewers:
        for page, label, value in (("models", "Roll back", True), ("add", "Model", "yolo11n")):
            model_choice.choose(store, "beach-1")
            press = {run_page(admins, page)[label]: value}
            run_page(reviewers, page)
            run_page(reviewers, page, press)
            assert model_choice.choices(store)[None].name == "beach-1"
            run_page(admins, page, press)
            assert model_choice.chosen(store) == "yolo11n"


def test_an_admin_reads_only_under_the_roots(app, store, admin, root):
    with open_socket(app, admin) as socket:
        form = run_page(socket, "import")
        for path in (root.parent, root):
            run_page(socket, "import", {form["Folder or zip"]: str(path), form["Read it"]: True})
    assert {root.parent.name, root.name} & {task.title for task in tasks.of_kind(store, "import")} == {root.name}


def test_what_an_admin_has_read_is_not_a_reviewers_to_import(app, store, admin, reviewer, root):
    tasks.perform(store, import_task.read_path(store, str(data_set(root / "set", [1]))))
    with open_socket(app, admin) as admins, open_socket(app, reviewer) as reviewers:
        assert ["Import" in run_page(socket, "import") for socket in (admins, reviewers)] == [True, False]
        key = import_task.open_upload(store, 0)
        data_set(store.media.incoming / key / "own", [2])
        tasks.perform(store, import_task.read_upload(store, key))
        assert "Import" in run_page(reviewers, "import")


def test_a_verdict_carries_the_signed_in_name(store, photo, reviewer):
    step = {"kind": "confirm", "frame": photo.frame, "box": photo.boxes[0]}
    action = {"id": uuid.uuid4().hex, "reviewer": "ann", "steps": [step]}
    assert reviewer.post("/tinyspot/submit", json={"store": store.id, "actions": [action]}).json() == {"refused": {}}
    assert (count_verdicts(store, reviewer="ben"), count_verdicts(store, reviewer="ann")) == (1, 0)


@pytest.mark.parametrize("headers", [{"Host": "other.test"}, {"Origin": "http://127.0.0.1:1"}])
def test_a_sign_in_is_no_use_to_another_site(admin, headers):
    assert admin.post("/tinyspot/tally", json={}, headers=headers).status_code == 403
    assert sign_in(admin, "ann", headers=headers).status_code == 403


@pytest.mark.parametrize("ending", ["sign out", "remove", "password", "role"])
def test_the_end_of_a_sign_in_closes_its_socket_too(app, store, client, ending):
    accounts.add(store, ending, PASSWORD, "admin")
    sign_in(client, ending)
    kept = dict(client.cookies)
    with open_socket(app, client) as socket:
        run_page(socket, "models")
        {
            "sign out": lambda: client.post("/tinyspot/sign-out"),
            "remove": lambda: accounts.remove(store, ending),
            "password": lambda: accounts.set_password(store, ending, "another one"),
            "role": lambda: accounts.set_role(store, ending, "reviewer"),
        }[ending]()
        client.cookies = kept
        assert client.get("/tinyspot/frames/1/thumbnail").status_code == 401
        with pytest.raises(ConnectionClosed):
            while True:
                socket.recv(30)


def test_guessing_is_cut_off_for_that_address_alone(client):
    # The server believes this header from a proxy on its own machine.
    guesser = {"X-Forwarded-For": "192.0.2.7"}
    answers = [sign_in(client, "ben", guess, headers=guesser) for guess in (*"abcde", PASSWORD)]
    assert [answer.status_code for answer in answers] == [401] * 5 + [429]
    assert not client.cookies
    assert sign_in(client, "ben").status_code == 303


def test_signing_in_leads_back_to_the_page_and_never_to_another_site(client):
    form = client.get("/review?collection=A+b", headers={"Accept": "text/html"}).headers["location"]
    answer = client.post(form, data={"name": "ben", "password": PASSWORD})
    assert answer.headers["location"] == "/review?collection=A+b"
    assert all(flag in answer.headers["set-cookie"] for flag in ("HttpOnly", "SameSite=lax"))
    for elsewhere in ("//other.test", "/\\other.test", "https://other.test/review", "/\t/other.test"):
        assert client.get("/tinyspot/sign-in", params={"next": elsewhere}).headers["location"] == "/"


def test_a_typed_name_comes_back_as_text(client):
    assert '"><b>' not in sign_in(client, '"><b>').text


def test_no_page_reads_a_name_as_markup(app, store, admin, root):
    name = odd("Bay")
    photo = seed(store, [(10, 10, 16, 24, 0.5)], collection=name, name=f"{odd('file')}.png")
    record(store, {}, count=2, collection=name, name=f"{odd('camera')}.mp4")
    act(store, "confirm", photo.frame, *photo.boxes, reviewer=odd("cy"))
    act(store, "complete", photo.frame, reviewer=odd("cy"))
    made_up_model(store, title=name, collections=[photo.collection])
    tasks.perform(store, import_task.read_path(store, str(data_set(root / odd("set"), [1]))))
    for kind in ("export", "clip"):
        tasks.fail(store, tasks.start(store, kind, name, photo.collection, {}), name)
    with open_socket(app, admin) as socket:
        fields = {
            f"{type(element).__name__}.{field.name}"
            for page in PAGE_NAMES
            for element in drawn(socket, page)
            for field, value in element.ListFields()
            # HTML leaves Markdown alone, and shows an escaped name as it is.
            if ("(y) <b>" if type(element).__name__ == "Html" else "![x](y)") in str(value)
        }
    assert {"Selectbox.options", "Text.body"} <= fields <= PLAIN_FIELDS
