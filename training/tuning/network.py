"""The network that a training starts from."""

import copy
from typing import Any

import torch
from torch import nn

from models.checkpoint import load_checkpoint
from models.networks import PersonNetwork
from models.optimized import SILENT, optimize, upscaler_of
from models.tuning import base_of, read_tuning
from models.weights import ModelError, Weights
from models.yolo import person_network
from training.recipe import Recipe
from training.tuning.clusters import level_prior
from training.tuning.plan import Plan

RARE = -5.0  # The class bias of a level that has learned nothing yet.
# The deviation of a box prior, in cells. A level with trained weights gets only a nudge.
NEW_SPREAD, TRAINED_SPREAD = 0.7, 6.0


def starting_networks(start: Weights, recipe: Recipe) -> tuple[Any, Any]:
    """The network to train, and the base network to keep beside it. Raises ModelError."""
    if start.path.is_dir():
        raise ModelError(f"{start.name} cannot be trained here: it is not a YOLO11.")
    base = load_checkpoint(base_of(start))
    goes_on = read_tuning(start) and recipe.pretrained
    model = load_checkpoint(start) if goes_on else copy.deepcopy(base)
    if recipe.fold_batch_norm and recipe.pretrained:
        model.fuse(verbose=False)
    if not goes_on:
        model = optimize(model, start.path.name, recipe.attention, recipe.p2)
    if not recipe.pretrained:
        _forget(model)
    return model, base


def network_name(model: Any) -> str:
    return str(model.yaml["network"])


def first_channels(model: Any) -> int:
    """The first layer's channels, by which the memory of a step is estimated."""
    return int(model.model[1].conv.in_channels)


def wants_upscaler(model: Any, recipe: Recipe) -> bool:
    return recipe.super_resolution and not upscaler_of(model)


def detecting_copy(model: Any) -> PersonNetwork:
    return person_network(copy.deepcopy(model), "The model")


def _forget(model: Any) -> None:
    head = model.model[-1]
    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.BatchNorm2d) and module is not head.dfl.conv:
            module.reset_parameters()
    for branch in head.cv3:
        nn.init.constant_(branch[-1].bias, SILENT)


@torch.no_grad()
def set_priors(model: Any, plan: Plan, kmeans: bool) -> None:
    """Wake the new levels, and have each level expect boxes of the size of its clusters."""
    head = model.model[-1]
    for box, kind, stride in zip(head.cv2, head.cv3, head.stride, strict=True):
        if is_new := bool(kind[-1].bias == SILENT):
            kind[-1].bias.fill_(RARE)
        if kmeans:
            half = torch.tensor(level_prior(plan.clusters, plan.scale, int(stride)) * 2)[:, None] / 2
            off = (torch.arange(head.reg_max) - half) / (NEW_SPREAD if is_new else TRAINED_SPREAD)
            box[-1].bias += (-(off**2) / 2).clamp(min=-8).flatten()
