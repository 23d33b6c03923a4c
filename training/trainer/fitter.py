"""One step of the optimiser, and the running average of the weights that becomes the model."""

import copy
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn

from models.catalogue import FASTER_RCNN, RETINANET
from models.engines.gpu.faults import is_out_of_memory, release_memory
from models.networks.optimized import added_parameters, upscaler_of
from models.networks.trainable import Trainable
from training.examples import TrainingError
from training.trainer.feeding import parts_of
from training.trainer.losses.anchor_loss import faster_rcnn_loss, retinanet_loss
from training.trainer.losses.yolo_loss import yolo_loss
from training.trainer.recipe import Recipe
from training.trainer.sampling.samples import Sample
from training.trainer.speed import keep_channels_last, keep_freed_memory

LONGEST_GRADIENT = 10.0
AVERAGED_SHARE = 0.05  # The average reaches back over about this share of the steps so far.
LOSSES: dict[str, Callable[..., torch.Tensor]] = {RETINANET: retinanet_loss, FASTER_RCNN: faster_rcnn_loss}
# Shares of the recipe's rate, for the large networks: with their batch norms fixed, a YOLO's rate unsettles them.
BACKBONE_SHARE, HEAD_SHARE = 0.1, 0.5


class Fitter:
    def __init__(self, model: Any, recipe: Recipe, device: str) -> None:
        self.model = model.to(device, memory_format=torch.channels_last).train().requires_grad_(True)
        is_yolo = not isinstance(model, Trainable)
        for fixed in filter(None, (model.model[-1].dfl, upscaler_of(model)) if is_yolo else model.fixed_parts()):
            fixed.requires_grad_(False)
        for layer in model.model[:-1] if is_yolo else ():
            if layer.i in recipe.freeze:
                layer.requires_grad_(False)
        self.average = copy.deepcopy(model).eval().requires_grad_(False)
        if is_yolo:
            keep_channels_last(self.model)
        keep_freed_memory()
        self._recipe, self.device = recipe, device
        self._loss = yolo_loss if is_yolo else LOSSES.get(model.kind, yolo_loss)
        self._trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        groups = _groups(model, recipe)
        self._optimizer: torch.optim.Optimizer
        if recipe.optimizer == "sgd":
            self._optimizer = torch.optim.SGD(groups, momentum=recipe.momentum, nesterov=True)
        else:
            self._optimizer = torch.optim.AdamW(groups, betas=(recipe.momentum, 0.99), fused=True)
        self.at_once = sys.maxsize  # Halved whenever the memory runs out.
        self._pairs = _floats(self.average), _floats(self.model)

    def step(self, batches: Sequence[Sequence[Sample]], rate: float, number: int) -> float:
        """Learn from the batches as one, `at_once` samples at a time. Returns their mean loss."""
        while (total := self._accumulated(batches)) is None:
            self._optimizer.zero_grad()
            release_memory(self.device)
        if not nn.utils.clip_grad_norm_(self._trained, LONGEST_GRADIENT, foreach=self.device != "mps").isfinite():
            raise TrainingError("Training diverged: the loss is no longer a number. Lower `base_rate` in the recipe.")
        for group in self._optimizer.param_groups:
            group["lr"] = rate * group.get("share", 1)
        self._optimizer.step()
        self._optimizer.zero_grad()
        torch._foreach_lerp_(*self._pairs, 1 / (1 + AVERAGED_SHARE * number))
        return total.item()

    def _accumulated(self, batches: Sequence[Sequence[Sample]]) -> torch.Tensor | None:
        """The mean loss, whose gradients are then in place. None if fewer samples must go at once."""
        shares = []
        try:
            for samples in batches:
                for part in parts_of(samples, self.at_once):
                    share = self._loss(self.model, part, self._recipe) * (len(part) / len(samples)) / len(batches)
                    share.backward()
                    shares.append(share.detach())
        except RuntimeError as error:
            if not is_out_of_memory(error) or (tried := min(self.at_once, len(batches[0]))) == 1:
                raise
            self.at_once = tried // 2
            return None
        return torch.stack(shares).sum()

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "average": self.average, "optimizer": self._optimizer}


def _groups(model: nn.Module, recipe: Recipe) -> list[dict[str, Any]]:
    """The parameters that learn, by their share of the rate and their decay."""
    is_gentle = isinstance(model, Trainable) and model.is_pretrained
    added = set() if isinstance(model, Trainable) or not recipe.pretrained else added_parameters(model)
    groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        in_backbone = ".backbone." in name and ".fpn." not in name
        share = (BACKBONE_SHARE if in_backbone else HEAD_SHARE) if is_gentle else 1
        share *= recipe.added_rate if parameter in added else 1
        if parameter.requires_grad:
            groups.setdefault((share, parameter.ndim > 1), []).append(parameter)
    return [
        {"params": parameters, "share": share, "weight_decay": recipe.weight_decay * decays}
        for (share, decays), parameters in groups.items()
    ]


def _floats(model: nn.Module) -> list[torch.Tensor]:
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
