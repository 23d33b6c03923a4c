import streamlit as st

from web.components import status_bar
from web.screens import add, jobs, model
from workflows.detection.jobs import Request

status_bar(None)
top, collection = st.container(), add.collection()
# What this draws varies from run to run. Loose on the page it would move the tabs, which then start afresh.
with st.container():
    models = model.models(collection)
detail, sampling = add.detail(), add.sampling()
if models:
    add.inputs(top, Request(collection, models, detail, sampling))
jobs.recent_jobs()
