"""What came of a training: old against new, the offer, and how it went."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from training.trainer.outcome import CurvePoint
from web.context import store
from web.who import is_admin
from web.widgets import problems_shown
from workflows import library, model_choice
from workflows.footage.pictures import data_url
from workflows.labelled.pictures import spread
from workflows.model_choice import Choice
from workflows.train import registry, wording
from workflows.train.comparison import Change

MOST_POINTS = 300
LINE_COLOUR = "#1593a8"


def banner(text: str, good: bool) -> None:
    st.html(f'<div class="tinyspot-banner {"good" * good}" role="status">{escape(text)}</div>')


def curves(loss: Sequence[CurvePoint], ap50: Sequence[CurvePoint]) -> None:
    end = max([seconds for seconds, _ in (*loss, *ap50)], default=0) / 60
    for column, title, points in zip(st.columns(2), ("Loss", "Validation AP50"), (loss, ap50), strict=True):
        if not points:
            continue
        values = [{"minutes": seconds / 60, "value": value} for seconds, value in spread(points, MOST_POINTS)]
        chart = {
            "title": title,
            "data": {"values": values},
            "mark": {"type": "line", "color": LINE_COLOUR, "point": len(values) < 30 and {"color": LINE_COLOUR}},
            "encoding": {
                "x": {"field": "minutes", "type": "quantitative", "title": "Minutes", "scale": {"domain": [0, end]}},
                "y": {"field": "value", "type": "quantitative", "title": None},
            },
        }
        column.vega_lite_chart(spec=chart, height=240)


def _people(title: str, count: int, changes: list[Change]) -> None:
    st.markdown(f"**{title}: {count:,}**" + (f" :gray[({len(changes)} shown)]" if len(changes) < count else ""))
    tiles = []
    for change in changes:
        x1, y1, x2, y2 = change.outline
        place = f"left:{x1:.1%};top:{y1:.1%};width:{x2 - x1:.1%};height:{y2 - y1:.1%}"
        tiles.append(f'<span><img src="{data_url(change.jpeg)}" alt=""><i style="{place}"></i></span>')
    st.html(f'<div class="tinyspot-people" role="group" aria-label="{title}">{"".join(tiles)}</div>')


def scores(model: registry.RegisteredModel) -> None:
    if not (record := model.record) or not (comparison := record.comparison):
        return
    for column, (title, (old, new)) in zip(st.columns(3), wording.measures(comparison).items(), strict=True):
        change = f"{new - old:+.3f}" if round(new - old, 3) else None
        column.metric(f"{title}, old to new", f"{old:.3f} → {new:.3f}", change, border=True, height="stretch")
    changes = registry.changes(store(), model.id)
    gained, lost = st.columns(2, border=True)
    with gained:
        _people("People gained", comparison.gained, [change for change in changes if change.gained])
    with lost:
        _people("People lost", comparison.lost, [change for change in changes if not change.gained])
    st.text(wording.footnote(record, comparison))


def training(record: registry.Record) -> None:
    outcome = record.outcome
    curves(outcome.loss, outcome.ap50)
    st.write(wording.clusters(outcome))
    rows = "".join(
        f'<tr><th>{each.width:.0f} &times; {each.height:.0f} px</th><td><progress value="{each.share}"></progress></td>'
        f"<td><b>{each.share:.0%}</b> of the people</td></tr>"
        for each in outcome.clusters
    )
    st.html(f'<table class="tinyspot-shares">{rows}</table>', width=560)
    st.text("\n".join(f"{wording.PART_TITLES[part]}: {wording.size(size)}" for part, size in record.sizes.items()))
    for note in record.notes:
        st.text(note)
    for title, names in (("Dropped as blurred", outcome.blurred), ("Could not be read", record.problems)):
        if names:
            st.markdown(f"**{title}: {len(names):,}**")
            st.code("\n".join(names), None, height=160 if len(names) > 6 else "content")


def _adopt(name: str, in_place_of: dict[int | None, str]) -> None:
    with problems_shown():
        model_choice.adopt(store(), name, in_place_of)


def _roll_back(shown: list[Choice]) -> None:
    with problems_shown():
        model_choice.roll_back(store(), shown)


def roll_back_button(where: str, shown: list[Choice]) -> None:
    """Its key names the choices, so a press that was meant for them never falls on later ones."""
    key = f"roll back {where} {[choice.id for choice in shown]}"
    st.button("Roll back", key, on_click=_roll_back, args=(shown,), icon=":material/undo:")


def offer(model: registry.RegisteredModel, suggest: bool) -> None:
    """Where the model is used, with the way back, and where else it could be."""
    if not is_admin():
        return
    places, using, choices = (
        registry.places(store()),
        registry.users(store(), model.name),
        model_choice.choices(store()),
    )
    if using:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.text(f"In use for: {', '.join(places[key] for key in using)}")
            roll_back_button(model.name, [choices[key] for key in using])
            if (own := [key for key in using if key] or list(library.collections(store()))) and suggest:
                query = {"target": places[own[0]]}
                st.page_link(
                    "pages/add.py",
                    label="Add footage, or run it again",
                    icon=":material/arrow_forward:",
                    query_params=query,
                )
    record = model.record
    # It was compared with one model, and so is suggested only in that one's place.
    own_places: list[int | None] = [*record.collections] or [None] if record and suggest else []
    if model.is_offered:
        adoption(model, [key for key in own_places if key in choices and record and choices[key].name == record.old])


def adoption(model: registry.RegisteredModel, suggested: list[int | None], where: str = "") -> None:
    """Choose the places that will use a model. `where` tells two of these apart on one page."""
    places, using, choices = (
        registry.places(store()),
        registry.users(store(), model.name),
        model_choice.choices(store()),
    )
    if not (free := [key for key in places if key not in using]):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = st.multiselect(
            "Use it for",
            [key or 0 for key in free],
            [key or 0 for key in suggested if key in free],
            lambda key: f"{places[key or None]} (now {choices[key or None].name})",
            key=f"places {where} {model.id} {using} {suggested}",
            placeholder="Choose collections, or the default",
            width=560,
        )
        in_place_of = {key or None: choices[key or None].name for key in picked}
        st.button(
            "Adopt",
            f"adopt {where} {model.id}",
            type="primary",
            on_click=_adopt,
            args=(model.name, in_place_of),
            disabled=not picked,
        )
    if picked:
        st.text(wording.reach(in_place_of, places, choices))
