"""What the audit component asks for."""

from pydantic import BaseModel

from review_stats.audit.suspects import SuspectKind
from web.context import store
from web.routes.calls import call
from workflows.audit import progress, queue
from workflows.review.actions import RowId
from workflows.review.views import JsonObject


class Suspects(BaseModel):
    collection: RowId
    kind: SuspectKind | None = None


def next_suspects(asked: Suspects) -> list[JsonObject]:
    return queue.next_page(store(), asked.collection, asked.kind)


def audit_summary(asked: Suspects) -> progress.Summary | None:
    return progress.summary(store(), asked.collection)


ROUTES = [call(next_suspects), call(audit_summary)]
