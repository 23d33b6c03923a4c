"""DETR from Hugging Face as a person network."""

from safetensors import SafetensorError
from torch import Tensor
from transformers import DetrForObjectDetection
from transformers.utils import logging

from models.classes import person_classes
from models.networks.person_network import Outputs, PersonNetwork, imagenet_scaled, query_outputs
from models.weights import ModelError, Weights


def load_detr(weights: Weights) -> PersonNetwork:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model, report = DetrForObjectDetection.from_pretrained(
            weights.path, local_files_only=True, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{weights.name} is damaged, or not a DETR model: {error}") from error
    if report["missing_keys"]:  # transformers fills these with random numbers.
        raise ModelError(f"{weights.name} is not a DETR detector: it lacks {len(report['missing_keys'])} tensors.")
    return Detr(model, person_classes(model.config.id2label, weights.name)).eval().requires_grad_(False)


class Detr(PersonNetwork):
    """Its features are the decoder's last state for the box's query."""

    tile_side = 800  # It has 100 queries a tile, so a larger one would cut crowds short sooner.
    is_dense = True

    def __init__(self, model: DetrForObjectDetection, classes: list[int]) -> None:
        super().__init__()
        self.model, self.classes = model, classes

    def forward(self, tiles: Tensor, floor: Tensor | None) -> Outputs:
        output = self.model(pixel_values=imagenet_scaled(self.pixels(tiles)))
        score = output.logits.float().softmax(dim=2)[..., self.classes].sum(dim=2)
        return query_outputs(tiles, output.pred_boxes, score, output.last_hidden_state, floor)
