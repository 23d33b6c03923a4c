import pickle

from PIL import Image

from training.datasets.model import Dataset, DatasetPicture, Label
from training.examples import examples_of


def test_only_complete_pictures_and_sure_people_are_taught(tmp_path):
    Image.new("RGB", (40, 30), "red").save(path := tmp_path / "a.png")
    labels = [
        Label((0, 0, 1, 1), "person"),
        Label((0, 0, 2, 2), "person", uncertain=True),
        Label((0, 0, 3, 3), "ignored region"),
        Label((0, 0, 4, 4), "car", ignore=True),
    ]
    pictures = [
        DatasetPicture(path, "a.png", (40, 30), labels),
        DatasetPicture(path, "b.png", (40, 30), complete=False),
    ]
    (example,) = pickle.loads(pickle.dumps(examples_of(Dataset("coco", pictures, {1: "person", 2: "car"}))))
    assert (example.people[:, 2].tolist(), example.ignore[:, 2].tolist()) == ([1], [2, 3])
    assert example.pixels()[29, 39].tolist() == [255, 0, 0]
