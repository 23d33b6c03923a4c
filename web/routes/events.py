"""The event list, and its CSV."""

import io
from typing import Annotated

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from web.context import store
from web.routes.calls import NO_STORE, call, parsed
from web.routes.recordings import Within
from workflows import events
from workflows.views import Data


class EventPage(Within):
    page: Annotated[int, Field(ge=0)]


def event_page(asked: EventPage) -> Data:
    return events.page(store(), asked.span, asked.page)


def events_csv(request: Request) -> Response:
    text = io.StringIO(newline="")
    events.write_csv(store(), parsed(Within, request.query_params.get("asked", "")).span, text)
    headers = NO_STORE | {"Content-Disposition": 'attachment; filename="events.csv"'}
    return Response(text.getvalue(), media_type="text/csv", headers=headers)


ROUTES = [call(event_page), Route("/events.csv", events_csv)]
