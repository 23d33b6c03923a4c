"""The network that a training starts from."""

import copy
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import nn

from models.catalogue import DEFAULT_MODEL, DETR_MODEL, UNTRAINED
from models.kinds import KINDS, NOBODY, YOLO, kind_of
from models.networks.anchored import Anchored
from models.networks.checkpoint import load_checkpoint
from models.networks.lean import has_lean_form, is_lean, lean
from models.networks.optimized import SILENT, is_yolo11, optimize, person_only, upscaler_of
from models.networks.person_network import PersonNetwork
from models.networks.trainable import Trainable
from models.networks.yolo import person_network
from models.tuning import Tuning, base_of, read_tuning
from models.weights import ModelError, Weights, fetch
from training.trainer.clusters import level_prior, with_clusters
from training.trainer.losses.yolo_loss import yolo_parts
from training.trainer.plan import TrainingPlan
from training.trainer.recipe import Recipe
from training.trainer.sampling.sampler import Sampler

RARE = -5.0  # The class bias of a level that has learned nothing yet.
# The deviation of a box prior, in cells. A level with trained weights gets only a nudge.
NEW_SPREAD, TRAINED_SPREAD = 0.7, 6.0
LARGE_COST = 20
STRIDE_8_PX = 192  # The largest person whom that level boxes well, in the network's pixels.
LEAN_RATE = 2.5  # Times the recipe's.
LEAN_FITTED_ON = 16  # Samples.


def starting_networks(start: Weights, recipe: Recipe) -> tuple[Any, Any]:
    """The network to train, and the base network to keep beside it, if any. Raises ModelError."""
    kind = UNTRAINED[start.name][0] if start.is_untrained else kind_of(start.path)
    if kind == DETR_MODEL:
        raise ModelError(f"{start.name} cannot be trained here: DETR is only for detection.")
    model = _yolo(start, recipe) if kind == YOLO else _other(kind, start, recipe)
    if not recipe.keep_base:
        return model, None
    base_kind = NOBODY if start.is_untrained else kind_of(start.path, is_base=True)
    if base_kind == NOBODY or (base_kind != YOLO and not recipe.pretrained):
        # With no COCO weights behind it, it would otherwise find no ordinary people.
        return model, load_checkpoint(fetch(DEFAULT_MODEL))
    load = load_checkpoint if base_kind == YOLO else resolve_name(KINDS[base_kind].source).load
    return model, load(base_of(start))


def _yolo(start: Weights, recipe: Recipe) -> Any:
    goes_on = read_tuning(start) and (recipe.pretrained or kind_of(start.path, is_base=True) == NOBODY)
    model = load_checkpoint(start if goes_on else base_of(start))
    if recipe.fold_batch_norm and recipe.pretrained:
        model.fuse(verbose=False)
    if not goes_on:
        name = start.path.name
        modules = recipe.attention, recipe.p2, bool(recipe.coarse_levels)
        model = optimize(model, name, *modules) if is_yolo11(model) else person_only(model, name)
    if not recipe.pretrained:
        _forget(model)
    return model


def _other(kind: str, start: Weights, recipe: Recipe) -> Trainable:
    network = resolve_name(KINDS[kind].source)
    model: Trainable = network.load(start) if recipe.pretrained and not start.is_untrained else network()
    if recipe.pretrained and start.is_untrained and isinstance(model, Anchored):
        model.take_backbone(start)
    return model


def with_levels_for(plan: TrainingPlan, recipe: Recipe) -> Recipe:
    """Where nobody is large enough for the coarse levels, they only cost a quarter of the time."""
    if recipe.coarse_levels != "auto":
        return recipe
    return recipe.but(coarse_levels=plan.tuning.largest_px * plan.scale > STRIDE_8_PX)


def tuning_of(model: Any, plan: TrainingPlan, stock_search: bool) -> Tuning:
    largest_px = plan.tuning.largest_px
    if not isinstance(model, Trainable) and max(model.stride) <= 8:
        largest_px = min(largest_px, STRIDE_8_PX / plan.scale)
    changes = {"network": network_name(model), "largest_px": largest_px, "stock_search": stock_search}
    return plan.tuning.model_copy(update=changes)


def lean_form(model: Any, sampler: Sampler) -> Any:
    """`model` itself, where it has none."""
    if not has_lean_form(model):
        return model
    tiles = np.stack([sample.rgb for sample in sampler.batch(0, LEAN_FITTED_ON)])
    return lean(model, torch.from_numpy(tiles).permute(0, 3, 1, 2) / 255)


def for_network(recipe: Recipe, model: Any) -> Recipe:
    return recipe.but(base_rate=min(1, recipe.base_rate * LEAN_RATE)) if is_lean(model) else recipe


def network_name(model: Any) -> str:
    return model.name if isinstance(model, Trainable) else str(model.yaml["network"])


def first_channels(model: Any) -> int:
    """The first layer's channels, by which the memory of a step is estimated."""
    return model.channels if isinstance(model, Trainable) else int(next(model.model[1].parameters()).shape[1])


def relative_cost(model: Any) -> int:
    """Roughly, the arithmetic for a pixel, where a small YOLO's is 1."""
    return LARGE_COST if isinstance(model, Trainable) else 1


def wants_upscaler(model: Any, recipe: Recipe) -> bool:
    return recipe.super_resolution and not isinstance(model, Trainable) and not upscaler_of(model)


def detecting_copy(model: Any) -> PersonNetwork:
    model = copy.deepcopy(model)
    return model.person_network() if isinstance(model, Trainable) else person_network(model, "The model")


def _forget(model: Any) -> None:
    head = model.model[-1]
    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.BatchNorm2d) and module is not head.dfl.conv:
            module.reset_parameters()
    for branch in head.cv3:
        nn.init.constant_(branch[-1].bias, SILENT)


@torch.no_grad()
def set_priors(model: Any, plan: TrainingPlan, kmeans: bool) -> None:
    """Wake the new levels, and have each level expect boxes of the size of its clusters."""
    if isinstance(model, Anchored):
        if kmeans:
            anchors = model.detector.anchors
            anchors.copy_(torch.from_numpy(with_clusters(anchors.numpy(), plan.clusters, plan.scale)))
        return
    _, head = yolo_parts(model)
    for box, kind, stride in zip(head.cv2, head.cv3, head.stride, strict=True):
        if is_new := bool(kind[-1].bias == SILENT) or (isinstance(model, Trainable) and not model.is_pretrained):
            kind[-1].bias.fill_(RARE)
        if kmeans:
            half = torch.tensor(level_prior(plan.clusters, plan.scale, int(stride)) * 2)[:, None] / 2
            off = (torch.arange(len(box[-1].bias) // 4) - half) / (NEW_SPREAD if is_new else TRAINED_SPREAD)
            box[-1].bias += (-(off**2) / 2).clamp(min=-8).flatten()
