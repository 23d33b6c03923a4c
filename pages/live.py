from web.components import mount, status_bar
from web.screens import live

status_bar(None)
live.webcam()
mount("live/live")
