"""What the player asks for."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from base.errors import UserError
from web.context import store
from web.routes.calls import NO_STORE, call, parsed
from workflows.review.actions import RowId
from workflows.review.views import JsonObject
from workflows.video import clips, player, timelines
from workflows.video.player import Span


class Where(BaseModel):
    collection: RowId | None
    recording: RowId | None = None


class Within(BaseModel):
    span: Span


class Chart(Within):
    view: tuple[FiniteFloat, FiniteFloat] | None = None


class Beside(Within):
    way: Literal[-1, 0, 1]


class Play(Within):
    speed: Annotated[float, Field(gt=0, le=64)]


def timeline_list(asked: Where) -> list[JsonObject]:
    return player.listed(store(), asked.collection)


def timeline_start(asked: Where) -> int | None:
    return player.first_frame(store(), asked.collection, asked.recording)


def timeline(asked: Chart) -> JsonObject:
    return timelines.chart(store(), asked.span.collection, asked.span.recording, asked.view, asked.span.min_score)


def frame_beside(asked: Beside) -> int | None:
    return player.frame_beside(store(), asked.span, asked.way)


def to_complete(asked: Within) -> JsonObject:
    return player.to_complete(store(), asked.span)


def start_clip(asked: Within) -> int:
    return clips.start(store(), asked.span)


def play(request: Request) -> Response:
    """A line of JSON a picture. The browser reads at the pace that it shows them, which holds the decoder back."""
    asked = parsed(Play, request.query_params.get("asked", ""))

    def lines() -> Iterator[bytes]:
        try:
            for picture in player.stream(store(), asked.span, asked.speed):
                yield to_json(picture) + b"\n"
        except UserError as error:
            yield to_json({"error": str(error)}) + b"\n"

    # Named as events, so that no middleware holds lines back to compress them.
    return StreamingResponse(lines(), media_type="text/event-stream", headers=NO_STORE)


_CALLS = timeline_list, timeline_start, timeline, frame_beside, to_complete, start_clip
ROUTES = [*(call(function) for function in _CALLS), Route("/play", play)]
