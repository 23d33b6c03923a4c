from web.components import status_bar
from web.screens.train import shelf

status_bar(None)
shelf.show()
