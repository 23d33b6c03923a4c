from web.components import status_bar
from web.screens.studies import page

status_bar(None)
page.show()
