from storage.queries.filters import Filter
from tests.support.audited import import_labels, run_audit
from tests.support.fixtures import act, record, seed
from workflows import library, next_steps


def pages(store, collection):
    return [step.page for step in next_steps.of(store, collection)]


def first_export(store, *collection, **filters):
    export = next_steps.first_export(store, Filter(*collection, **filters))
    return export.format, export.corrected


def test_footage_leads_to_who_was_there_until_it_is_for_labels(either_store):
    store = either_store
    photo, video = seed(store, [(9, 9, 20, 40, 0.9)]), record(store, {}, count=2, collection="Gate")
    assert (pages(store, photo.collection), pages(store, video.collection)) == (["review"], ["events"])
    act(store, "confirm", photo.frame, *photo.boxes)
    assert pages(store, photo.collection) == ["gallery", "export"]
    assert first_export(store, video.collection) == ("events", False)
    assert first_export(store, video.collection, posture="lying") == first_export(store) == ("report", False)
    library.set_purpose(store, photo.collection, "labels")
    assert (pages(store, photo.collection), first_export(store, photo.collection)) == (["review"], ("coco", False))
    assert library.purpose(store, None) == "people"
    act(store, "complete", photo.frame)
    assert pages(store, photo.collection) == ["export", "train"]


def test_imported_labels_lead_to_an_audit_and_then_to_the_corrected_set(store, tmp_path):
    collection = import_labels(store, tmp_path / "set").collection_id
    assert (pages(store, collection), first_export(store, collection)) == (["audit", "review"], ("coco", False))
    run_audit(store, collection)
    assert (pages(store, collection)[:2], first_export(store, collection)[1]) == (["audit", "export"], True)
    library.set_purpose(store, collection, "people")
    import_labels(store, tmp_path / "again")
    assert library.purpose(store, collection) == "people"
