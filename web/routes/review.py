"""What the review and gallery components ask for."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from base.errors import BadRequest
from storage.queries.filters import Filter
from web.context import store
from web.routes.calls import call
from workflows import confidence
from workflows.accounts import Account
from workflows.learn import status
from workflows.review import actions, clicks, outlook, spot_check, track_links, views
from workflows.review.actions import Action, RowId
from workflows.review.gallery import gallery_page
from workflows.review.next_crops import PAGE_SIZE, SortOrder, next_page
from workflows.review.views import JsonObject


class ById(BaseModel):
    id: RowId


class Scope(BaseModel):
    collection: RowId | None = None


class Questions(Scope):
    made: bool = False
    skip: Annotated[int, Field(ge=0, lt=2**31)] = 0


class Batch(BaseModel):
    store: str
    actions: list[Action]


class Queue(BaseModel):
    filter: Filter
    order: SortOrder
    skip: Annotated[list[RowId], Field(max_length=10_000)] = []
    resume: Annotated[list[RowId], Field(max_length=PAGE_SIZE)] = []


class Filtered(BaseModel):
    filter: Filter


class Click(BaseModel):
    collection: RowId
    frame: RowId
    xy: tuple[FiniteFloat, FiniteFloat]


class Frames(BaseModel):
    filter: Filter
    purpose: Literal["browse", "finish", "fix"]


class Gallery(BaseModel):
    filter: Filter
    show: Literal["People", "Photos"]
    page: Annotated[int, Field(ge=0, lt=2**31)]
    like: RowId | None = None


def submit(asked: Batch, account: Account | None) -> JsonObject:
    # A tab left open may meet a server that has since been started on another data folder.
    if asked.store != store().id:
        raise BadRequest("The server now has another data folder open.")
    if account:
        for action in asked.actions:
            action.reviewer = account.name
    return {"refused": actions.submit(store(), asked.actions)}


def next_crops(asked: Queue) -> JsonObject:
    page = next_page(store(), asked.filter, asked.order, asked.skip, asked.resume)
    return {"cards": views.cards(store(), page.box_ids), "left": page.left, "fainter": page.fainter}


def review_outlook(asked: Filtered) -> JsonObject:
    ahead = outlook.of(store(), asked.filter)
    return asdict(ahead) | {"left": ahead.left}


def slider_start(asked: ById) -> float:
    return confidence.of_collection(store(), asked.id)


def fit_box(asked: Click) -> JsonObject:
    return clicks.fit(store(), asked.collection, asked.frame, asked.xy)._asdict()


def frame(asked: ById) -> JsonObject:
    return views.frame(store(), asked.id)


def frames(asked: Frames) -> list[int]:
    return views.frame_list(store(), asked.filter, asked.purpose)


def history(asked: ById) -> list[JsonObject]:
    return views.history(store(), asked.id)


def tally(asked: Scope) -> JsonObject:
    learning = status.of(store(), asked.collection) if asked.collection else None
    links = track_links.tally(store(), asked.collection, confidence.DEFAULT_CONFIDENCE)
    return views.tally(store(), asked.collection) | links | {"learning": learning}


def same_person(asked: Questions) -> JsonObject:
    return track_links.question(store(), asked.collection, confidence.DEFAULT_CONFIDENCE, asked.made, asked.skip)


def gallery(asked: Gallery) -> JsonObject:
    return gallery_page(store(), asked.filter, asked.show, asked.page, asked.like)


def spot_state(asked: ById) -> object:
    return spot_check.state(store(), asked.id)


def spot_start(asked: ById) -> None:
    spot_check.start(store(), asked.id)


def spot_checked(asked: ById) -> None:
    spot_check.mark_checked(store(), asked.id)


ROUTES = [
    call(function)
    for function in (
        *(submit, next_crops, review_outlook, slider_start, fit_box, frame, frames, history, tally, gallery),
        *(spot_state, spot_start, spot_checked, same_person),
    )
]
