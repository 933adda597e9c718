from math import ceil

from .Pooling import pooling
from .record import Array, Draw, Setup, Shape, define, np


def _pyramids(draw: Draw, shape: Shape) -> Setup:
    height = draw.pick(2, 1, 3)
    return Setup({"pyramid_height": height} | draw.some(pool=("AVE", "MAX")), recent=height == 1)


@define("SPP", "spp_param", _pyramids, axes=(4, 4))
def spp(x: Array, pyramid_height: int, pool: str = "MAX") -> Array:
    levels = []
    for bins in (2**level for level in range(pyramid_height)):
        kernel = [ceil(side / bins) for side in x.shape[2:]]
        pad = [(k * bins - side + 1) // 2 for k, side in zip(kernel, x.shape[2:], strict=True)]
        levels.append(pooling(x, pool, kernel_size=kernel, stride=kernel, pad=pad))
    flat = [np.reshape(level, (len(x), -1)) for level in levels]
    return np.concatenate(flat, 1) if pyramid_height > 1 else levels[0]
