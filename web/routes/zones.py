"""A camera's zones."""

from typing import Annotated

from pydantic import BaseModel, Field

from web.context import store
from web.routes.calls import call
from workflows import zones
from workflows.actions import RowId


class Zones(BaseModel):
    camera: RowId
    zones: Annotated[list[zones.Zone], Field(max_length=zones.MAX_ZONES)]


def save_zones(asked: Zones) -> None:
    zones.save(store(), asked.camera, asked.zones)


ROUTES = [call(save_zones)]
