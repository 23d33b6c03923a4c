"""Any weights as a person network."""

from models.networks import PersonNetwork
from models.weights import Weights, require_detr_extra


def load_network(weights: Weights) -> PersonNetwork:
    if weights.path.is_dir():
        require_detr_extra()
        from models.detr import load_detr

        return load_detr(weights)
    from models.yolo import load_yolo

    return load_yolo(weights)
