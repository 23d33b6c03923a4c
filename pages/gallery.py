import streamlit as st

from web.components import mount, status_bar
from web.screens import filters

show = st.sidebar.segmented_control(
    "Show", ["People", "Photos"], default="People", required=True, key="show", bind="query-params", width="stretch"
)
wanted = filters.gallery_filter(confirmed_first=True)
status_bar(wanted.collection)
mount("gallery/gallery", filter=wanted, show=show, like=st.query_params.get("like"))
