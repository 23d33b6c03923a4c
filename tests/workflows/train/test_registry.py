import pytest

from base.errors import BadRequest
from models.weights import ModelError
from storage.errors import NotFound
from tests.support.learning import made_up_model, photo
from workflows import library, model_choice, tasks
from workflows.train import registry, request, trainings, wording
from workflows.train.comparison import Change


def in_use(store):
    return [choice.name for choice in model_choice.choices(store).values()]


def test_a_model_belongs_to_its_collections_and_each_choice_rolls_back(store):
    beach, _ = photo(store, 0).collection, photo(store, 1, "Park")
    first, second = made_up_model(store), made_up_model(store)
    assert in_use(store) == ["yolo11n"] * 3
    for model in (first, second, second):
        model_choice.choose(store, model.name, beach)
    model_choice.choose(store, "yolo11s")
    assert model_choice.chosen(store, " Beach ") == str(store.folder / "models/beach-2.pt")
    assert model_choice.chosen(store, "Park") == model_choice.chosen(store, "New") == "yolo11s"
    for name in (first.name, "yolo11s"):
        model_choice.roll_back(store, [model_choice.choices(store)[beach]])
        assert model_choice.choices(store)[beach].name == name
    with pytest.raises(NotFound):
        model_choice.choose(store, "beach-9")


def test_a_second_or_stale_press_changes_no_model(store):
    beach = photo(store, 0).collection
    first, second = made_up_model(store), made_up_model(store)
    for _ in range(2):
        model_choice.adopt(store, first.name, {beach: "yolo11n"})
    stale = model_choice.choices(store)[beach]
    with pytest.raises(BadRequest, match="Nothing was done"):
        model_choice.adopt(store, second.name, {None: "yolo11n", beach: "yolo11n"})
    model_choice.adopt(store, second.name, {beach: first.name})
    with pytest.raises(BadRequest, match="Nothing was done"):
        model_choice.roll_back(store, [stale])
    shown = model_choice.choices(store)[beach]
    for _ in range(2):
        model_choice.roll_back(store, [shown])
    assert in_use(store) == ["yolo11n", first.name]


def test_deleting_a_model_in_use_brings_back_the_one_before(store):
    beach = photo(store, 0).collection
    first, second = made_up_model(store), made_up_model(store)
    for name, place in ((first.name, beach), (second.name, beach), (second.name, None)):
        model_choice.choose(store, name, place)
    assert registry.delete(store, second.id) == ["The default goes back to yolo11n.", "Beach goes back to beach-1."]
    assert [path.name for path in (store.folder / "models").iterdir()] == ["beach-1.pt"]


def test_a_model_that_a_training_needs_is_not_deleted(store):
    model = made_up_model(store)
    waiting = trainings.start(
        store, request.make(store, request.TrainingData([photo(store, 0).collection]), "quick", model.name)
    )
    with pytest.raises(BadRequest, match="is using beach-1"):
        registry.delete(store, model.id)
    tasks.remove(store, waiting)
    assert registry.delete(store, model.id) == []


def test_deleting_footage_takes_its_pictures_and_stops_its_training_but_keeps_the_model(store):
    beach, park = photo(store, 0), photo(store, 1, "Park")
    shown = [Change(each.frame, True, b"picture", [0, 0, 1, 1]) for each in (beach, park)]
    model = made_up_model(store, collections=[beach.collection], shown=shown)
    ids = [
        trainings.start(store, request.make(store, request.TrainingData([each.collection]), "quick"))
        for each in (beach, park)
    ]
    for task_id in ids:
        tasks.folder_of(store, task_id).mkdir(parents=True)
    library.delete(store, beach.collection, None)
    assert [change.frame_id for change in registry.changes(store, model.id)] == [park.frame]
    assert wording.data(registry.get(store, model.id).record, library.collections(store)).endswith("(since deleted).")
    assert [each.error for each in trainings.unfinished(store)] == [
        None,
        "Stopped, because some of its footage was deleted.",
    ]
    assert [tasks.folder_of(store, task_id).exists() for task_id in ids] == [False, True]


def test_an_upload_is_checked_gets_a_plain_name_and_is_not_adopted(store, weights_folder):
    with pytest.raises(ModelError, match=r"^notes\.pt is damaged, cut short, or not a PyTorch checkpoint"):
        registry.add_upload(store, "notes.pt", b"abcdefghijklmnopqrstuvwxyz")
    content = (weights_folder / "yolo11n.pt").read_bytes()
    model = registry.add_upload(store, "..\\runs/![Best](x) one.pt", content)
    assert (model.name, registry.listed(store), in_use(store)) == ("best-x-one-1", [model], ["yolo11n"])
    assert registry.register(store, content, "again") == model
    assert model_choice.file_of(store, model.name).read_bytes() == content
    assert not any(store.media.incoming.iterdir())
