from web.components import status_bar
from web.screens.train import all_models

status_bar(None)
all_models.show()
