from web.components import status_bar
from web.screens.compare import page

status_bar(None)
page.show()
