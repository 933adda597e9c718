"""A two-class segmentation job: each 8x8 image is bright on one side, which its mask marks."""

from typing import TYPE_CHECKING, Any

from . import lazy_numpy as np
from .layers import conv, hdf5_feed, softmax_loss

if TYPE_CHECKING:
    from numpy.typing import NDArray


def pictures() -> "tuple[NDArray[Any], NDArray[Any]]":
    """Six 3x8x8 images and their 1x8x8 masks, as bytes. Half of all pixels are class 1."""
    masks = np.zeros((6, 1, 8, 8), np.uint8)
    masks[0::2, :, :, :4] = masks[1::2, :, :, 4:] = 1
    noise = np.random.RandomState(0).randint(-20, 21, (6, 3, 8, 8))
    return (np.where(masks, 208, 48) + noise).astype(np.uint8), masks


def net(
    feed: str = hdf5_feed(),
    score: str = conv("score", "data", 2, kernel=1),
    loss: str = softmax_loss(),
) -> str:
    return feed + score + loss
