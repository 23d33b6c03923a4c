"""The event list, its CSV, and the zones that it goes by."""

import io
from typing import Annotated

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from web.context import store
from web.routes.calls import NO_STORE, call, parsed
from web.routes.recordings import Within
from workflows.review.actions import RowId
from workflows.review.views import JsonObject
from workflows.video import event_list, events, zones


class Events(Within):
    wanted: events.EventFilter = events.EVERYONE


class EventPage(Events):
    page: Annotated[int, Field(ge=0)]


def event_page(asked: EventPage) -> JsonObject:
    return event_list.page(store(), asked.span, asked.page, asked.wanted)


def events_csv(request: Request) -> Response:
    asked, text = parsed(Events, request.query_params.get("asked", "")), io.StringIO(newline="")
    event_list.write_csv([events.search(store(), asked.span, asked.wanted)], text, asked.wanted.order)
    headers = NO_STORE | {"Content-Disposition": 'attachment; filename="events.csv"'}
    return Response(text.getvalue(), media_type="text/csv", headers=headers)


class OneZone(BaseModel):
    camera: RowId
    zone: zones.Zone


def add_zone(asked: OneZone) -> list[zones.Zone]:
    zones.save(store(), asked.camera, [asked.zone])
    return zones.listed(store(), asked.camera)


def change_zone(asked: OneZone) -> list[zones.Zone]:
    zones.change(store(), asked.camera, asked.zone)
    return zones.listed(store(), asked.camera)


def delete_zone(asked: OneZone) -> list[zones.Zone]:
    zones.remove(store(), asked.camera, asked.zone)
    return zones.listed(store(), asked.camera)


ROUTES = [call(event_page), call(add_zone), call(change_zone), call(delete_zone), Route("/events.csv", events_csv)]
