"""A small labelled set of real people."""

import json
from importlib.metadata import distribution

from PIL import Image


def street(folder):
    """Real people, some without a label and one in an ignore region. The second copy lies on its side in its file."""
    (folder / "images").mkdir(parents=True)
    with Image.open(distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")) as bus:
        small = bus.resize((162, 216))
    small.save(folder / "images/1.jpg")
    (exif := Image.Exif())[0x0112] = 6
    small.rotate(90, expand=True).save(folder / "images/2.jpg", exif=exif)
    labels = [([44, 81, 25, 91], 0), ([134, 78, 28, 98], 0), ([70, 2, 12, 26], 0), ([0, 105, 18, 75], 1)]
    annotations = [
        {"image_id": image, "category_id": 1, "bbox": box, "area": 1, "iscrowd": crowd}
        for image in (1, 2)
        for box, crowd in labels
    ]
    coco = {
        "images": [{"id": image, "file_name": f"{image}.jpg", "width": 162, "height": 216} for image in (1, 2)],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [row | {"id": number} for number, row in enumerate(annotations, 1)],
    }
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder
