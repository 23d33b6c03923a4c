from web.components import status_bar
from web.screens import audit, filters

filters.collections_or_stop(audit.no_labels)
collection = filters.one_collection()
status_bar(collection)
audit.show(collection)
