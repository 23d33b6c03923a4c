from web.components import status_bar
from web.screens.train import page

status_bar(None)
page.show()
