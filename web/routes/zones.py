"""A camera's zones, changed one at a time. Each answer has them all, so a tab sees what others have drawn."""

from pydantic import BaseModel

from web.context import store
from web.routes.calls import call
from workflows import zones
from workflows.actions import RowId


class OneZone(BaseModel):
    camera: RowId
    zone: zones.Zone


def add_zone(asked: OneZone) -> list[zones.Zone]:
    zones.save(store(), asked.camera, [asked.zone])
    return zones.listed(store(), asked.camera)


def rename_zone(asked: OneZone) -> list[zones.Zone]:
    zones.rename(store(), asked.camera, asked.zone)
    return zones.listed(store(), asked.camera)


def delete_zone(asked: OneZone) -> list[zones.Zone]:
    zones.remove(store(), asked.camera, asked.zone)
    return zones.listed(store(), asked.camera)


ROUTES = [call(add_zone), call(rename_zone), call(delete_zone)]
