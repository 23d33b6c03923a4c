from web.components import mount, status_bar
from web.screens import filters
from web.screens.map import controls

collection = filters.one_collection()
status_bar(collection)
mount("map/map", **controls(collection))
