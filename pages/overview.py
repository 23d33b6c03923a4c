from web.components import status_bar
from web.screens import filters, manage, overview

collection = filters.one_collection()
filters.purpose(collection)
status_bar(collection)
overview.show(collection)
manage.show(collection)
