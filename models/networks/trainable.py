"""The detectors that are not Ultralytics'. Their files hold tensors by name, and the network is built here."""

from typing import Any, ClassVar, Self

from torch import Tensor, nn

from models.networks.checkpoint import read_checkpoint
from models.networks.person_network import PersonNetwork
from models.tuning import read_tuning
from models.weights import ModelError, Weights

State = dict[str, Tensor]


class Trainable(nn.Module):
    """A new one knows nothing. `name` says what it started from: its kind's name alone means COCO weights."""

    kind: ClassVar[str]
    published: ClassVar[str]  # Which files load, for a message.
    channels: ClassVar[int]  # Of a YOLO's first layer, were it to need as much memory in training.
    detector: Any

    def __init__(self) -> None:
        super().__init__()
        self.name = f"{self.kind}-scratch"

    @classmethod
    def load(cls, weights: Weights) -> Self:
        """The published COCO weights, or a tuned model. Raises ModelError."""
        content, tuning = read_checkpoint(weights), read_tuning(weights)
        model = cls()
        try:
            if tuning or (weights.is_base and "base" in content):
                model.detector.load_state_dict(content["base" if weights.is_base else "model"])
            else:
                model.take_coco(_published(content))
        except (RuntimeError, LookupError, TypeError, AttributeError, ValueError) as error:
            raise ModelError(f"{weights.path.name} is neither {cls.published} nor a model trained here.") from error
        if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
            raise ModelError(f"{weights.path.name} is damaged: some of its weights are not finite numbers.")
        model.name = tuning.network if tuning else cls.kind
        return model.eval()

    @property
    def is_pretrained(self) -> bool:
        return not self.name.endswith("-scratch")

    def train(self, mode: bool = True) -> Self:
        """Pretrained batch norms keep their statistics, as in torchvision: a batch of small crops would spoil them."""
        super().train(mode)
        for module in self.modules():
            if self.is_pretrained and isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def take_coco(self, state: State) -> None:
        raise NotImplementedError

    def fixed_parts(self) -> list[nn.Module]:
        """What training leaves as it is."""
        return []

    def person_network(self) -> PersonNetwork:
        """This fuses the network, which can then no longer be trained."""
        raise NotImplementedError


def _published(content: Any) -> State:
    """A bare state, or the one in a trainer's checkpoint."""
    state = next((content[key] for key in ("ema_net", "net", "model") if key in content), content)
    return {name.removeprefix("module."): tensor for name, tensor in state.items()}
