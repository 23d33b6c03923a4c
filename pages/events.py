from web.components import status_bar
from web.screens import events, filters, tasks

events.follow_link()
collection = filters.one_collection()
status_bar(collection)
events.show(collection)
tasks.listed("clip", collection_id=collection)
