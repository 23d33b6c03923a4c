"""The input that ImageNet backbones take."""

from torch import Tensor

MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def imagenet_scaled(pixels: Tensor) -> Tensor:
    """From (B, 3, H, W) RGB between 0 and 1."""
    mean, deviation = pixels.new_tensor([MEAN, DEVIATION])[..., None, None]
    return (pixels - mean) / deviation
