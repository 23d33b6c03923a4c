import streamlit as st

from web.components import status_bar
from web.screens import add, jobs, model
from workflows.detection.jobs import Request

status_bar(None)
# What these hold varies from run to run. Loose on the page it would move the tabs, which then start afresh.
featured, top, name, offers = (st.container() for _ in range(4))
is_first_run = add.title(top)
collection = None if is_first_run else add.collection(name)
with offers:
    models = model.models(collection, then_sample=is_first_run)
detail, sampling = add.detail(), add.sampling()
if models:
    if is_first_run:
        add.welcome(top, detail)
    add.inputs(Request(collection or add.collection(name), models, detail, sampling))
jobs.show(featured)
