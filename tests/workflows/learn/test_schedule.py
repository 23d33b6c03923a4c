import pytest

from base.errors import BadRequest
from storage.queries import jobs as stored_jobs
from storage.queries import learning, sources
from storage.queries import tasks as stored_tasks
from storage.queries.filters import Filter
from tests.browser.driving import crowd
from tests.support.fixtures import act, propose, seed
from tests.support.learning import learned_model, made_up_model
from workflows import library, model_choice, tasks
from workflows.detection import jobs
from workflows.footage.inputs import Inputs
from workflows.learn import schedule, status
from workflows.learn.rounds import Round
from workflows.review import next_crops
from workflows.train import request


@pytest.fixture(autouse=True)
def _weights(weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))


def analysed(store, count=130, model="yolo11n", collection="Beach", confirmed=100, rejected=30):
    """A photo as a job leaves it, with some verdicts."""
    photo = seed(store, crowd(count), size_wh=(1280, 960), collection=collection, model=model)
    with store.db.write() as db:
        job = stored_jobs.create(db, collection_id=photo.collection, model_name=model, model_path="", detail="auto")
        stored_jobs.add_recordings(db, job, [("a.png", photo.source)])
        (file,) = stored_jobs.files(db, job, "waiting")
        stored_jobs.finish_file(db, file.id, "done", run_id=sources.frame(db, photo.frame).run_id)
    for kind, boxes in (("confirm", photo.boxes[:confirmed]), ("reject", photo.boxes[confirmed:][:rejected])):
        if boxes:
            act(store, kind, photo.frame, *boxes)
    return photo


def begun(store):
    schedule.begin_due(store)
    return [task.title for task in tasks.of_kind(store, stored_tasks.LEARNING)]


def deferred(store):
    with store.db.read() as db:
        (task,) = stored_tasks.of_kind(db, stored_tasks.SEARCH)
        return [
            (stored_jobs.get(db, job).model_name, file)
            for job in task.asked["jobs"]
            for file in stored_jobs.files(db, job, "deferred")
        ]


def test_rounds_come_as_the_verdicts_grow_and_thin_out_when_they_do_not_pay():
    def after(*models):
        return [Round(200, False, model, None) for model in models]

    assert not schedule.is_due(119, 100, [])
    assert not schedule.is_due(500, 39, [])
    assert schedule.is_due(120, 40, [])
    assert not schedule.is_due(9000, 100, [Round(200, True, None, None)])
    assert [schedule.is_due(count, 100, after("a", None)) for count in (319, 320)] == [False, True]
    assert [schedule.is_due(count, 100, after("a", None, None)) for count in (799, 800)] == [False, True]
    assert [schedule.is_due(400, 100, after("a"), finds) for finds in (7, 8)] == [False, True]


def test_a_round_begins_once_and_only_where_it_should(either_store):
    store = either_store
    analysed(store, collection="Few", rejected=10)
    assert begun(store) == []
    analysed(store, collection="Named", model="yolo11s")
    assert begun(store) == []
    trained = analysed(store, collection="Trained")
    model_choice.choose(store, made_up_model(store).name, trained.collection)
    assert begun(store) == []
    beach = analysed(store)
    schedule.switch(store, beach.collection, on=False)
    assert begun(store) == []

    schedule.switch(store, beach.collection, on=True)
    assert begun(store) == begun(store) == ["Beach"]
    assert status.of(store, beach.collection) == {"line": "Learning from your 130 verdicts…", "busy": True}
    (running,) = tasks.of_kind(store, stored_tasks.LEARNING)
    with store.db.write() as db:
        stored_tasks.change_waiting(db, running.id, share=0.47)
    assert status.of(store, beach.collection)["line"] == "Learning from your 130 verdicts… 40% done."
    assert status.of(store, trained.collection) == {"line": None, "busy": False}
    schedule.switch(store, beach.collection, on=False)
    assert begun(store) == []


def test_the_search_takes_the_likeliest_first_and_gives_way(either_store, weights_folder):
    store = either_store
    few, many = analysed(store, 5), analysed(store, 50)
    analysed(store, 60, model="yolo11s")
    act(store, "complete", analysed(store, 70).frame)
    model = learned_model(store, weights_folder, few.collection)

    with store.db.read() as db:
        paths = [store.media.path(sources.hash_of(db, photo.source)) for photo in (many, few)]
    assert [(name, stored_jobs.path_of(file, store.folder)) for name, file in deferred(store)] == [
        (model.name, path) for path in paths
    ]
    assert len(jobs.recent(store, 10)) == 4

    def goes_on():
        with store.db.read() as db:
            assert bool(stored_jobs.next_files(db, None, 9)) == bool(stored_jobs.count_waiting(db, None))
            return stored_jobs.is_waiting(db, deferred(store)[0][1].id)

    assert goes_on()
    job = jobs.start(store, jobs.Request("Other", model_choice.at_hand("yolo11n"), "auto"), Inputs([("b", paths[0])]))
    assert not goes_on()
    jobs.cancel(store, job)
    assert goes_on()
    library.delete(store, few.collection, many.source)
    assert len(deferred(store)) == 1


def test_a_training_does_not_build_on_a_model_that_learned_from_its_held_out_frames(store, weights_folder):
    beach, lake = analysed(store).collection, analysed(store, 5, collection="Lake").collection
    model = learned_model(store, weights_folder, beach)
    asked = request.make(store, request.TrainingData([beach]), "quick")
    assert (asked.start, asked.old) == ("yolo11n", "yolo11n")
    with pytest.raises(BadRequest, match=r"learned from these frames.*Start from yolo11n"):
        request.make(store, request.TrainingData([beach]), "quick", start=model.name)
    model_choice.choose(store, model.name, lake)
    assert request.old_model(store, request.TrainingData([lake])) == model.name

    schedule.switch(store, beach, on=False)
    assert status.of(store, beach)["line"] == f"Model: {model.name}, learned from earlier verdicts."


def test_one_rollback_ends_learning_and_brings_the_stock_boxes_back(store, weights_folder):
    photo = analysed(store)
    first = learned_model(store, weights_folder, photo.collection)
    second = learned_model(store, weights_folder, photo.collection, first.name)
    choice = model_choice.choices(store)[photo.collection]
    assert (choice.name, choice.before) == (second.name, "yolo11n")

    model_choice.roll_back(store, [choice])
    assert not schedule.is_on(store, photo.collection)
    assert not model_choice.adopt_learned(store, photo.collection, first.name, "yolo11n", replacing=False)
    for _ in range(2):
        assert begun(store) == []
        assert [name for name, _ in deferred(store)] == ["yolo11n"]
    with store.db.read() as db:
        assert learning.background_models(db, photo.collection) == [first.name, second.name, "yolo11n"]


@pytest.mark.parametrize("order", ["learned", "confidence"])
def test_nobody_on_the_page_in_view_comes_again_with_a_new_run(store, order):
    photo = analysed(store, 60, confirmed=0, rejected=0)
    in_view = next_crops.next_page(store, Filter(photo.collection), order).box_ids
    assert set(in_view) == set(photo.boxes[:40])
    again = propose(store, photo.frame, [(x1 + 1, *rest) for x1, *rest in crowd(70)], model="later")
    assert set(next_crops.next_page(store, Filter(photo.collection), order, in_view).box_ids) == set(again[40:])
