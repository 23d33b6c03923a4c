"""Export: choose a format, see what it will hold, then write it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from storage.queries.filters import Filter
from web.context import store
from web.who import is_admin
from web.widgets import heading, machine, problems_shown
from workflows import library, next_steps
from workflows.exchange import export_task, exporting
from workflows.exchange.exporting import LABEL_FORMATS, Export
from workflows.ground.map_export import GAP_FORMATS
from workflows.names import counted

STARTED_AT = "the collection and format that export started at"
FORMATS = {
    "report": ("Report", "One page to print or send: each confirmed person, a map, and what was searched."),
    "events": ("Events", "A spreadsheet of each visit in the videos: who came, when, where and for how long."),
    "csv": ("CSV", "A spreadsheet of every confirmed person."),
    "crops": ("Crops", "A full-size picture of every confirmed person, and a spreadsheet of them."),
    "geojson": ("GeoJSON", "Where each confirmed person is, for a mapping program."),
    "kml": ("KML", "Where each confirmed person is, for Google Earth."),
    "gpx": ("GPX", "Where each confirmed person is, as waypoints for a handheld GPS."),
    "gaps": ("Gaps", "The ground that the photos missed, as GeoJSON."),
    "gaps-kml": ("Gaps KML", "The ground that the photos missed, for a flight planner."),
    "coco": ("COCO", "Labels to train on: `annotations.json` beside `images/`."),
    "yolo": ("YOLO", "Labels to train on, with `data.yaml`. YOLO has no ignore regions, so they are greyed out."),
    "voc": ("VOC", "Labels to train on: a Pascal VOC file for each picture."),
    "mot": ("MOT", "Labels with their tracks: a MOTChallenge sequence for each video, flight or day."),
}
CONTENTS = {
    "Complete frames": "Only frames that were completed, empty frames included.",
    "Corrected labels": "Every imported picture, with the fixes so far.",
}


def _format(start: Export) -> str:
    """It follows the collection, unless it was chosen by hand or by link."""
    collection, format_name = st.session_state.get(STARTED_AT, (start.wanted.collection, start.format))
    if collection != start.wanted.collection and st.session_state.get("format") == format_name:
        st.session_state["format"] = start.format
    st.session_state[STARTED_AT] = start.wanted.collection, start.format
    return st.segmented_control(
        "Format",
        list(FORMATS),
        default=start.format,
        required=True,
        format_func=lambda name: FORMATS[name][0],
        key="format",
        bind="query-params",
    )


def _units(export: Export) -> tuple[str, str]:
    if export.format in LABEL_FORMATS:
        return "frame", "frames"
    if export.format in GAP_FORMATS:
        return "photo", "photos"
    if export.format == "events":
        return "event", "events"
    if export.format in ("csv", "crops") and not export.wanted.leads:
        return "confirmed box", "confirmed boxes"
    return "confirmed person", "confirmed people"


def _options(format_name: str, start: Export) -> Export:
    wanted = replace(start.wanted, leads=False)
    if format_name in LABEL_FORMATS:
        contents = None
        if exporting.has_imports(store(), wanted.collection):
            contents = st.radio(
                "Contents", list(CONTENTS), int(start.corrected), captions=list(CONTENTS.values()), horizontal=True
            )
        split = st.checkbox(
            "Split 70/15/15 into train, val and test", help="A flight or a recording stays in one part."
        )
        keep_gps = st.checkbox(
            "Keep the GPS position in pictures",
            key=f"keep gps {wanted.collection}",
            help="Whoever gets the export can then tell where each photo was taken.",
        )
        return Export(format_name, wanted, contents == "Corrected labels", split, keep_gps=keep_gps)
    if format_name in ("csv", "crops"):
        about = "Otherwise every frame or photo that shows them."
        wanted = replace(wanted, leads=st.checkbox("Each person once", start.wanted.leads, help=about))
    return Export(format_name, wanted)


def form(wanted: Filter) -> None:
    st.header("Export", anchor=False)
    start = next_steps.first_export(store(), wanted)
    title, about = FORMATS[format_name := _format(start)]
    st.caption(about)
    export = _options(format_name, start)
    collection = library.collections(store()).get(wanted.collection or 0)
    with problems_shown(), st.container(border=True, gap="small"):
        preview = export_task.preview(store(), export)
        heading(
            f"{counted(preview.count, *_units(export))} to {'go by' if format_name in GAP_FORMATS else 'export'}",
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
