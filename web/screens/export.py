"""Export: choose a format, see what it will hold, then write it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from storage.queries.filters import Filter
from web.context import store
from web.who import is_admin
from web.widgets import heading, machine, problems_shown
from workflows import library
from workflows.exchange import export_task, exporting
from workflows.exchange.exporting import LABEL_FORMATS, Export
from workflows.ground.map_export import GAP_FORMATS
from workflows.names import counted

FORMATS = {
    "coco": ("COCO", "Labels to train on: `annotations.json` beside `images/`."),
    "yolo": ("YOLO", "Labels to train on, with `data.yaml`. YOLO has no ignore regions, so they are greyed out."),
    "voc": ("VOC", "Labels to train on: a Pascal VOC file for each picture."),
    "mot": ("MOT", "Labels with their tracks: a MOTChallenge sequence for each video or capture."),
    "csv": ("CSV", "A spreadsheet of every confirmed person."),
    "crops": ("Crops", "A full-size picture of every confirmed person, and a spreadsheet of them."),
    "geojson": ("GeoJSON", "Where each confirmed person is, for a GIS."),
    "kml": ("KML", "Where each confirmed person is, for Google Earth."),
    "gpx": ("GPX", "Where each confirmed person is, as waypoints for a handheld GPS."),
    "report": ("Report", "One HTML file for a ground team: a map, each confirmed person, and what was searched."),
    "gaps": ("Gaps", "The ground that the photos missed, as GeoJSON."),
    "gaps-kml": ("Gaps KML", "The ground that the photos missed, for a flight planner."),
}
CONTENTS = {
    "Complete frames": "Only frames that were completed, empty frames included.",
    "Corrected labels": "Every imported picture, with the fixes so far.",
}


def _options(format_name: str, wanted: Filter) -> Export:
    if format_name in LABEL_FORMATS:
        contents = None
        if exporting.has_imports(store(), wanted.collection):
            contents = st.radio("Contents", list(CONTENTS), captions=list(CONTENTS.values()), horizontal=True)
        split = st.checkbox("Split 70/15/15 into train, val and test", help="Each capture stays in one part.")
        keep_gps = st.checkbox(
            "Keep the GPS position in pictures",
            key=f"keep gps {wanted.collection}",
            help="Whoever gets the export can then tell where each photo was taken.",
        )
        return Export(format_name, wanted, contents == "Corrected labels", split, keep_gps=keep_gps)
    if format_name in ("csv", "crops"):
        wanted = replace(wanted, leads=st.checkbox("One box for each track", help="Otherwise every frame of a track."))
    return Export(format_name, wanted)


def form(wanted: Filter) -> None:
    st.header("Export", anchor=False)
    format_name = st.segmented_control(
        "Format",
        list(FORMATS),
        default="coco",
        required=True,
        format_func=lambda name: FORMATS[name][0],
        key="format",
        bind="query-params",
    )
    title, about = FORMATS[format_name]
    st.caption(about)
    export = _options(format_name, wanted)
    collection = library.collections(store()).get(wanted.collection or 0)
    with problems_shown(), st.container(border=True, gap="small"):
        preview = exporting.preview(store(), export)
        units = ("frame", "frames") if format_name in LABEL_FORMATS else ("confirmed box", "confirmed boxes")
        units = ("photo", "photos") if format_name in GAP_FORMATS else units
        heading(
            f"{counted(preview.count, *units)} to {'go by' if format_name in GAP_FORMATS else 'export'}",
            f"from {collection or 'all collections'}",
        )
        for note in preview.notes:
            st.text(note)
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            pressed = st.button("Export", type="primary", icon=":material/download:", disabled=not preview.count)
            to_disk = is_admin() and st.toggle(f"Save on {machine()}, not as a download")
            if preview.notes or not preview.count:
                chosen = {"collection": collection} if collection else None
                st.page_link("pages/review.py", label="Go on reviewing", icon=":material/rule:", query_params=chosen)
        typed = None
        if to_disk:
            hint, own = "The full path of a new folder or file", wanted.collection
            typed = st.text_input("Save to", placeholder=hint, key=f"save to {own}")
            export = replace(export, overwrite=st.checkbox("Overwrite an earlier export there", key=f"overwrite {own}"))
        if pressed:
            name = f"{collection or 'All collections'}, {'corrected ' * export.corrected}{title}"
            export_task.start(store(), export, name, typed)


def result(task_id: int, result: dict[str, Any]) -> None:
    st.text("\n".join(result["lines"]))
