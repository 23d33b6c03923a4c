"""Any weights as a person network."""

from pkgutil import resolve_name

import torch
from torch import Tensor

from models.kinds import KINDS, kind_of
from models.networks.person_network import Outputs, PersonNetwork
from models.weights import Weights, require_extra


def load_network(weights: Weights) -> PersonNetwork:
    """Raises ModelError."""
    name = kind_of(weights.path, weights.is_base)
    require_extra(name)
    source = resolve_name(KINDS[name].source)
    network: PersonNetwork = source.load(weights).person_network() if KINDS[name].key else source(weights)
    return network


class Nobody(PersonNetwork):
    """Stands in for the base network of a tuned model that has none."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()

    def forward(self, tiles: Tensor, floor: Tensor) -> Outputs:
        return torch.zeros(0, dtype=torch.long), torch.zeros(0, 4), torch.zeros(0), torch.zeros(0, 0)
