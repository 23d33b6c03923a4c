"""The Streamlit entry point."""

import streamlit as st
from starlette.middleware import Middleware

from web import confirm
from web.guard import Guard
from web.layout import frame_page, mark_section
from web.lifespan import lifespan
from web.routes.table import routes
from web.shell import Shell
from web.widgets import show_unforeseen

PAGES = {
    "": {"add": "Add footage", "live": "Live", "review": "Review", "gallery": "Gallery"},
    "Results": {"overview": "Overview", "events": "Events", "map": "Map", "export": "Export"},
    "Labels": {"import": "Import", "audit": "Audit"},
    "Models": {"train": "Train", "compare": "Compare", "studies": "Studies", "models": "All models"},
}


def main() -> None:
    frame_page()
    confirm.show_asked()
    menu = {
        section: [st.Page(f"pages/{name}.py", title=title) for name, title in pages.items()]
        for section, pages in PAGES.items()
    }
    page = st.navigation(menu, position="top")
    mark_section(menu, page)
    page.run()


middleware = [Middleware(Guard), Middleware(Shell)]
app = st.App(main, routes=routes(), middleware=middleware, lifespan=lifespan, on_script_error=show_unforeseen)
