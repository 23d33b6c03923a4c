import base64
import email
import json
from contextlib import ExitStack

import pytest

from base.errors import BadRequest
from tests.support.fixtures import eventually
from tests.support.receivers import Mail, Mqtt, Web, receiving
from workflows.live import notifier
from workflows.live.notifier import Notifier
from workflows.live.setup import Setup

WEBHOOK = "json://ann:hunter2@{}/secret-path"


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(notifier.ADDRESSES, raising=False)
    monkeypatch.setattr(notifier, "RETRY_S", 0.01)


def to(*servers, **more):
    return Notifier(Setup("Gate <b>", "Live", None, addresses=tuple(each.address for each in servers), **more))


def status(*scores, alarm=None):
    entries = [
        {"serial": n, "score": score, "text": f"someone is #{n}", "down": False} for n, score in enumerate(scores)
    ]
    return {"alarm": alarm, "size": (640, 480), "model": "any", "entries": entries}


def messages(server):
    return [json.loads(each[each.index(b"{") :]) for each in server.received]


def test_an_alert_reaches_a_webhook_ntfy_mqtt_and_mail_by_the_environment(monkeypatch):
    kinds = [(Web, WEBHOOK), (Web, "ntfy://{}/gate?mode=private"), (Mqtt, "mqtt://{}/site/gate")]
    kinds.append((Mail, "mailto://{}?from=spot@example.test&to=ann@example.test"))
    with ExitStack() as stack:
        *servers, mail = [stack.enter_context(receiving(*kind)) for kind in kinds]
        monkeypatch.setenv(notifier.ADDRESSES, " ".join(each.address for each in [*servers, mail]))
        to().tell(status(0.8), b"JPEG")
        eventually(lambda: all(each.received for each in [*servers, mail]))
    assert all(b"Gate <b>: ALERT: someone is #0 (0.80)" in each.received[0] for each in servers)
    (letter,) = email.message_from_bytes(mail.received[0]).walk()
    assert letter.get_content_type() == "text/plain" and b"Gate <b>: ALERT" in letter.get_payload(decode=True)
    assert not messages(servers[0])[0]["attachments"]


def test_each_change_is_told_once_with_the_picture_on_request_and_so_is_the_end():
    with receiving(Web, WEBHOOK) as server, to(server, attach_picture=True) as sending:
        for each in status(), status(0.8, 0.1), status(0.8, 0.1), status(alarm="Dark"), status(alarm="Dark"), status():
            sending.tell(each, b"JPEG")
    lines = [line.partition("Gate <b>: ")[2] for each in messages(server) for line in each["message"].splitlines()]
    told = ["ALERT: someone is #0 (0.80)", "ALARM: Dark", "The camera is being watched again", "Watching has stopped"]
    assert lines == told
    assert [base64.b64decode(one["base64"]) for each in messages(server) for one in each["attachments"]] == [b"JPEG"]


def test_a_receiver_that_hangs_or_fails_holds_up_nothing_loses_nothing_and_is_not_named(capfd):
    with receiving(Web, WEBHOOK) as bad, receiving(Web, WEBHOOK) as good, to(bad, good) as sending:
        bad.open.clear()
        for count in (1, 2, 3):
            sending.tell(status(*[0.8] * count), None)
        eventually(lambda: b"#2" in b"".join(good.received))
        assert not bad.received
        bad.statuses = iter(lambda: 500, None)
        bad.open.set()
        assert eventually(lambda: sending.trouble) == "Alerts are not reaching address 1. They are tried again"
        bad.statuses = iter(())
        eventually(lambda: not sending.trouble)
        assert messages(bad)[0]["message"].count("ALERT") == 3
    with pytest.raises(BadRequest, match="address 1 is not one") as refusal:
        Notifier(Setup("Gate", "Live", None, addresses=("nothing://ann:hunter2@127.0.0.1/secret-path",)))
    shown = str(refusal.value) + "".join(capfd.readouterr())
    assert "hunter2" not in shown and "secret-path" not in shown
