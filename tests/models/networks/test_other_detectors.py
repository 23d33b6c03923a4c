"""The detectors other than YOLO11n, with random weights in their publishers' layouts."""

import sys
import types
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from torchvision.models import detection
from torchvision.ops import box_iou
from ultralytics.nn.tasks import DetectionModel

from models import licence, weights
from models.kinds import kind_of
from models.networks.loading import load_network
from models.weights import LicenceNeeded, ModelError, fetch, find
from tests.conftest import need
from training.trainer.clusters import with_clusters
from training.trainer.fitter import Fitter
from training.trainer.losses import yolo_loss
from training.trainer.network import detecting_copy, network_name, starting_networks
from training.trainer.outcome import Cluster
from training.trainer.recipe import Recipe, load_recipe
from training.trainer.sampling.samples import Sample

TILE = torch.from_numpy(np.random.default_rng(0).integers(0, 255, (1, 96, 160, 3), np.uint8))
PIXELS = TILE.permute(0, 3, 1, 2) / 255
CROWD = np.array([(x, y, x + 8, y + 8) for x in range(0, 160, 8) for y in range(0, 96, 16)], np.float32)


def settled(model, pixels):
    """Batch norms that have seen a picture, so that a random network's numbers stay in range."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        model.train()(pixels)


def random_yolo(name, folder):
    """The architecture under its published name, for where the publisher cannot be reached."""
    torch.manual_seed(0)
    model = DetectionModel(f"{name}.yaml", verbose=False)
    model.names[0] = "person"
    for branch in model.model[-1].cv3:
        torch.nn.init.zeros_(branch[-1].bias)
    settled(model, PIXELS)
    for layer in model.model:
        del layer.np  # The publisher's older files lack it.
    torch.save({"model": model}, folder / f"{name}.pt")


@pytest.mark.parametrize(
    ("name", "becomes"),
    [
        ("yolov8n", "yolov8n"),
        ("yolov9t", "yolov9t"),
        pytest.param("yolo11l", "yolo11l-optimized", marks=pytest.mark.slow),
    ],
)
def test_training_starts_from_a_named_yolos_own_people(name, becomes, tmp_path, monkeypatch):
    random_yolo(name, tmp_path)
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(tmp_path))
    model, _ = starting_networks(fetch(name), recipe := load_recipe("quick"))
    assert network_name(model) == becomes
    stock, ours = (
        network(TILE, torch.tensor(0.01))[1:3] for network in (load_network(fetch(name)), detecting_copy(model))
    )
    assert len(stock[0]) > 50
    torch.testing.assert_close(ours, stock, atol=0.05, rtol=0.01)
    assert Fitter(model, recipe, "cpu").step([[Sample(TILE[0].numpy(), CROWD, CROWD[:0])]], 1e-4, 0) > 0


def test_clusters_replace_the_anchors_that_are_most_like_them():
    anchors = np.array([[[32.0, 32], [23, 45]], [[64, 64], [45, 90]]])
    placed = with_clusters(anchors, [Cluster(5, 12, 0.5), Cluster(30, 31, 0.5)], scale=2)
    assert placed.tolist() == [[[32, 32], [10, 24]], [[60, 62], [45, 90]]]


def published(tmp_path, build, **options):
    """torchvision's own model as it runs the COCO weights, and its file in their old format."""
    torch.manual_seed(0)
    model = build(weights=None, weights_backbone=None, min_size=96, max_size=160, **options).requires_grad_(False)
    settled(model.backbone, model.transform.normalize(PIXELS))
    return model.eval(), tmp_path / "coco.pth"


def found_from(model, file):
    state = {name: tensor for name, tensor in model.state_dict().items() if "num_batches" not in name}
    torch.save(state, file, _use_new_zipfile_serialization=False)
    _, xyxy, score, _ = load_network(fetch(str(file)))(TILE, torch.tensor(0.0))
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.eps = 1e-20
    (theirs,) = model(PIXELS)
    is_person = theirs["labels"] == 1
    return (
        xyxy.clamp(torch.zeros(4), torch.tensor([160.0, 96] * 2)),
        score,
        theirs["boxes"][is_person],
        theirs["scores"][is_person],
    )


def share_agreed(xyxy, score, their_xyxy, their_score):
    same = (box_iou(xyxy, their_xyxy) > 0.99) & ((score[:, None] - their_score).abs() < 0.002)
    return float(same.any(dim=1).float().mean())


def test_retinanet_gives_torchvisions_people_with_no_cap(tmp_path):
    uncapped = {"topk_candidates": 10**6, "detections_per_img": 10**6, "nms_thresh": 1}
    model, file = published(tmp_path, detection.retinanet_resnet50_fpn, **uncapped)
    logits = model.head.classification_head.cls_logits
    logits.weight[1::91] *= 10
    logits.bias[1::91] = 0
    xyxy, *rest = found_from(model, file)
    assert len(xyxy) > 300  # torchvision's cap.
    assert share_agreed(xyxy, *rest) > 0.98

    file.write_bytes(file.read_bytes()[:2_000_000])
    with pytest.raises(ModelError, match="damaged or cut short"):
        load_network(fetch(str(file)))


def test_faster_rcnn_gives_torchvisions_people_with_no_cap(tmp_path):
    uncapped = {"box_detections_per_img": 10**6, "box_nms_thresh": 1, "rpn_nms_thresh": 1, "rpn_score_thresh": 0.05}
    model, file = published(tmp_path, detection.fasterrcnn_resnet50_fpn, **uncapped)
    model.rpn.head.cls_logits.bias -= (
        model.rpn.head(list(model.backbone(model.transform.normalize(PIXELS)).values()))[0][0].quantile(0.93) + 2.94
    )
    model.roi_heads.box_predictor.cls_score.bias[1] = 5
    xyxy, *rest = found_from(model, file)
    assert len(xyxy) > 100  # torchvision's cap.
    assert share_agreed(xyxy, *rest) > 0.9


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path / "cache"))


@pytest.mark.slow
def test_yolo_nas_gives_libreyolos_people_once_its_licence_is_accepted(tmp_path, monkeypatch, own_cache):
    need(find_spec("libreyolo"), "the nas extra is not installed")
    from libreyolo.models.yolonas.nn import LibreYOLONASModel

    torch.manual_seed(0)
    model = LibreYOLONASModel("l").requires_grad_(False)
    settled(model, PIXELS)
    (their_xyxy, their_scores), _ = model.eval()(PIXELS)
    # SuperGradients pickles its own classes beside the tensors.
    library = types.ModuleType("super_gradients.processing")
    library.Resize = type("Resize", (), {"__module__": library.__name__})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "super_gradients", library)
        patch.setitem(sys.modules, library.__name__, library)
        torch.save({"net": model.state_dict(), "processing_params": library.Resize()}, file := tmp_path / "own.pth")

    for name in ("yolo-nas-l", str(file)):
        with pytest.raises(LicenceNeeded, match=r"(?s)commercial use.*--accept-licence"):
            fetch(name)
    licence.accept()
    _, xyxy, score, _ = load_network(fetch(str(file)))(TILE, torch.tensor(0.0))
    torch.testing.assert_close(xyxy, their_xyxy[0], atol=0.5, rtol=0)
    torch.testing.assert_close(score, their_scores[0, :, 0], atol=0.002, rtol=0)

    # libreyolo's own trainer would drop every label after the hundredth.
    trained, _ = starting_networks(fetch(str(file)), recipe := Recipe(keep_base=False))
    crowd, hundred = ([Sample(TILE[0].numpy(), people, CROWD[:0])] for people in (CROWD, CROWD[:100]))
    with torch.no_grad():
        levels = yolo_loss.forward(trained, crowd)
        assert yolo_loss.loss(levels, crowd, recipe) != yolo_loss.loss(levels, hundred, recipe)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("is_archive", [True, False])
@pytest.mark.parametrize(
    "key", ["head.classification_head.cls_logits.weight", "roi_heads.box_predictor.cls_score.weight"]
)
def test_code_in_a_file_is_not_run(tmp_path, key, is_archive):
    content = {key: torch.zeros(1), "more": Touch(tmp_path / "ran")}
    torch.save(content, file := tmp_path / "x.pth", _use_new_zipfile_serialization=is_archive)
    assert kind_of(file) != "yolo"
    with pytest.raises(ModelError, match="unsafe"):
        load_network(find(str(file)))
    assert not (tmp_path / "ran").exists()


def test_yolo_nas_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match="pip install 'libreyolo"):
        fetch("yolo-nas-l")


def test_an_untrained_detector_is_refused_for_detection():
    with pytest.raises(ModelError, match="until it is trained"):
        fetch("retinanet-imagenet")
