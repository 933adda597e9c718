from .record import Array, Draw, Setup, Shape, define, np, with_axis


def _tiles(draw: Draw, shape: Shape) -> Setup:
    return Setup(with_axis(draw, shape) | {"tiles": draw.pick(2, 1, 3)})


@define("Tile", "tile_param", _tiles, keeps_top=False)
def tile(x: Array, tiles: int, axis: int = 1) -> Array:
    return np.concatenate([x] * tiles, axis % x.ndim)
