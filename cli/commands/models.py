"""`tinyspot models`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from cli.commands.collections import collection_ids
from cli.progress import kept_from_hub
from cli.status import DONE
from models.catalogue import DETECTORS
from storage.store import Store
from workflows import library, model_choice
from workflows.learn import schedule
from workflows.names import printable
from workflows.train import exporting, hub, registry, wording


def run(options: Namespace) -> int:
    actions = {"show": _show, "adopt": _adopt, "rollback": _roll_back, "export": _export, "delete": _delete}
    actions["learning"] = _switch_learning
    store = Store(only_to_read=options.action not in ("adopt", "rollback", "delete", "learning"))
    actions.get(options.action, _list)(store, options)
    if options.output:
        _write_json(store, options)
    return DONE


def as_json(store: Store, model: registry.RegisteredModel) -> dict[str, Any]:
    """`record` has the data and the scores of a model that was trained here."""
    origin = hub.origin(store, model)
    return {"name": model.name, "sha256": model.sha256, "origin": origin, "record": model.record}


def _write_json(store: Store, options: Namespace) -> None:
    """How things stand after the action."""
    names, models = library.collections(store), registry.listed(store)
    in_use = [
        {"collection": key and names[key], "model": choice.name, "before": choice.before}
        for key, choice in model_choice.choices(store).items()
    ]
    shown = [as_json(store, model) for model in models if options.action != "show" or model.name == options.name]
    options.output.write(in_use=in_use, published=DETECTORS, models=shown)


def describe(store: Store, model: registry.RegisteredModel) -> None:
    print(f"{model.name}: {hub.origin(store, model)}")
    if not (record := model.record):
        return
    outcome = record.outcome
    print(wording.data(record, library.collections(store)), *record.notes, *record.terms, sep="\n")
    print(wording.clusters(outcome))
    for cluster in outcome.clusters:
        print(f"  {cluster.width:.0f} x {cluster.height:.0f} px: {cluster.share:.0%} of the people")
    if outcome.blurred:
        print("Dropped as blurred:", *map(printable, outcome.blurred), sep="\n  ")
    if outcome.scores.people:
        print(f"AP50 on the validation frames: {outcome.scores.ap50:.3f}")
    print(wording.verdict(model))
    if comparison := record.comparison:
        for title, (old, new) in wording.measures(comparison).items():
            print(f"  {title}: {old:.3f} to {new:.3f}")
        print(f"  People: {comparison.gained:,} gained, {comparison.lost:,} lost")
        print(wording.footnote(record, comparison))


def _list(store: Store, options: Namespace) -> None:
    places, choices = registry.places(store), model_choice.choices(store)
    print("In use:")
    for key, choice in choices.items():
        print(f"  {places[key]}: {choice.name}" + (f" (before: {choice.before})" if choice.before else ""))
    print(f"Published: {', '.join(DETECTORS)}")
    if not (models := registry.listed(store)):
        print(f"{wording.STOCK} To change that: tinyspot train --help")
    for model in models:
        print(f"{model.name}: {hub.origin(store, model)}")
        if model.record:
            print(f"  {wording.data(model.record, library.collections(store))}\n  {wording.verdict(model)}")


def _show(store: Store, options: Namespace) -> None:
    describe(store, registry.named(store, options.name))


def _places(store: Store, options: Namespace) -> list[int | None]:
    if not (options.collection or options.default):
        raise BadRequest("Say where: --collection NAME, or --default.")
    return [*([None] if options.default else []), *collection_ids(store, options.collection)]


def _adopt(store: Store, options: Namespace) -> None:
    places, name = _places(store, options), kept_from_hub(options.name)
    if name not in DETECTORS:
        file = Path(name)
        model = (
            registry.add_upload(store, file.name, file.read_bytes()) if file.is_file() else registry.named(store, name)
        )
        if not (model.is_offered or options.anyway):
            raise BadRequest(f"{wording.verdict(model)} To use it all the same, add --anyway.")
        name = model.name
    for key in places:
        model_choice.choose(store, name, key)
        print(f"{registry.places(store)[key]} now uses {name}, for footage that is added or run again.")


def _roll_back(store: Store, options: Namespace) -> None:
    places, names, choices = _places(store, options), registry.places(store), model_choice.choices(store)
    if stuck := [key for key in places if not choices[key].before]:
        raise BadRequest(f"{names[stuck[0]]} has no earlier model to go back to.")
    model_choice.roll_back(store, [choices[key] for key in places])
    for key in places:
        print(f"{names[key]} goes back to {model_choice.choices(store)[key].name}.")


def _switch_learning(store: Store, options: Namespace) -> None:
    for key in collection_ids(store, options.collection):
        schedule.switch(store, key, options.state == "on")
        print(f"Learning is {options.state} for {library.collections(store)[key]}.")


def _export(store: Store, options: Namespace) -> None:
    exporting.write(store, options.name, options.format, options.out, options.overwrite)
    print(f"Wrote {options.out}.")


def _delete(store: Store, options: Namespace) -> None:
    print(f"Deleted {options.name}.", *registry.delete(store, registry.named(store, options.name).id), sep="\n")
