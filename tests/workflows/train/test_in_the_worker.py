import psutil

from storage.queries.filters import Filter
from tests.support.fixtures import eventually
from tests.support.learning import brief_recipe, photo
from workflows import tasks
from workflows.exchange import export_task
from workflows.exchange.exporting import Export
from workflows.train import registry, request, trainings
from workflows.worker.supervisor import supervised_worker


def trainer():
    for child in psutil.Process().children(recursive=True):
        try:
            if {"train", "workflows.tasks.own_process"} <= set(child.cmdline()):
                return child
        except psutil.Error:
            continue
    return None


def test_training_holds_up_no_export_outlives_a_crash_and_can_be_cancelled(store, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    (collection,) = {photo(store, number).collection for number in range(3)}
    task_id = trainings.start(
        store, request.make(store, request.TrainingData([collection]), brief_recipe(store, 10**6), epochs=10**6)
    )
    snapshot = tasks.folder_of(store, task_id) / "work/frames.json"
    with supervised_worker(store):
        first = eventually(trainer)
        export_task.start(store, Export("coco", Filter(collection)), "Labels", None)
        eventually(lambda: tasks.of_kind(store, "export")[0].state == "done")
        eventually(snapshot.exists)
        begun_with = snapshot.read_bytes()
        photo(store, 3)

        first.parent().kill()
        eventually(lambda: trainer() not in (None, first))
        eventually(lambda: trainings.unfinished(store)[0].share > 0, 120)
        assert not first.is_running() or first.status() == psutil.STATUS_ZOMBIE
        assert snapshot.read_bytes() == begun_with

        tasks.remove(store, task_id)
        eventually(lambda: not trainer() and not tasks.folder_of(store, task_id).exists())
    assert registry.listed(store) == []
