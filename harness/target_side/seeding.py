"""Inputs and weights that are the same on every build and device. A name chooses the kind."""

import zlib

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

CLASSES = 3
_FLAGS = [0, 0, 1, 1, 1, 0, 1, 1]  # as T x 2 sequence markers: both sequences start afresh
# Left, top, right and bottom, as shares of the image: all of it, a point, a wide and a tall one.
_REGIONS = [[0, 0, 1, 1], [0.5, 0.5, 0.5, 0.5], [0.1, 0.3, 1, 0.6], [0.3, 0, 0.55, 1]]


def generator(name):
    # type: (str) -> Any
    return np.random.RandomState(zlib.crc32(name.encode("utf-8")) & 0x7FFFFFFF)


def _corners(name, count):
    # type: (str, int) -> Any
    """Boxes of varied size inside the unit square."""
    random = generator(name)
    sizes = random.uniform(0.3, 0.7, (count, 2))
    starts = random.uniform(0, 1, (count, 2)) * (1 - sizes)
    return np.hstack([starts, starts + sizes])


def _rois(name, count, pictures, height, width):
    # type: (str, int, int, float, float) -> Any
    """Rows of an image's number and the corners, in pixels."""
    corners = np.vstack([np.array(_REGIONS), _corners(name, count)])[:count]
    pixels = np.round(corners * np.maximum([width - 1, height - 1] * 2, 0))
    return np.column_stack([np.arange(count)[::-1] % pictures, pixels])


def _objects(salt, count, pictures):
    # type: (str, int, int) -> tuple[Any, Any, Any]
    """Each one's image, class and corners. Class 0 is the background."""
    rows = np.arange(count)
    return rows * pictures // count, 1 + rows % (CLASSES - 1), _corners("objects" + salt, count)


def _boxes(salt, count, pictures):
    # type: (str, int, int) -> Any
    """Ground truth: image, class, instance, corners, and whether it is difficult."""
    picture, label, corners = _objects(salt, count, pictures)
    rows = np.arange(count)
    return np.column_stack([picture, label, rows, corners, rows == count - 1])


def _detections(salt, count, pictures):
    # type: (str, int, int) -> Any
    """Image, class, score and corners: each object is found twice, well or badly."""
    picture, label, corners = _objects(salt, (count + 1) // 2, pictures)
    random, twice = generator("detections" + salt), np.arange(count) // 2
    errors = random.uniform(-1, 1, (count, 4)) * np.resize([0.03, 0.13, 0.1], count)[:, None]
    scores = (random.permutation(count) + 0.5) / count
    return np.column_stack([picture[twice], label[twice], scores, corners[twice] + errors])


def _priors(salt, count):
    # type: (str, int) -> Any
    """All the corners, then all their variances."""
    return [_corners("priors" + salt, count), np.tile([0.1, 0.15, 0.2, 0.25], (count, 1))]


def _box_table(salt, shape, height, width):
    # type: (str, Any, float, float) -> Any
    """For each image, a row of the count and the row's length, then x, y, w, h, 0, class."""
    table, count = np.zeros(shape), shape[2] - 1
    for number, rows in enumerate(table[:, 0]):
        corners = _corners("table%d%s" % (number, salt), count) * ([width, height] * 2)
        rows[0, :2] = count, shape[3]
        rows[1:, :4] = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
        rows[1:, 5] = 1
    return table


def input_values(name, shape, first=(1, 1, 1, 1), scale=1.0, salt=""):
    # type: (str, tuple[int, ...], tuple[int, ...], float, str) -> Any
    """`first` is the shape of the net's images or maps, whose pixels are 1 / `scale` wide."""
    count = int(np.prod(shape))
    pictures, (height, width) = first[0], np.array((1, 1) + first)[-2:] / scale
    if name.startswith("rois") and count == 5 * shape[0]:
        return _rois(name + salt, shape[0], pictures, height, width)
    if name.startswith("priors") and shape[:2] == (1, 2) and count % 8 == 0:
        return _priors(salt, count // 8)
    if name.startswith("boxes") and shape == (1, 1, count // 8, 8):
        return _boxes(salt, count // 8, pictures)
    if name.startswith("detections") and shape == (1, 1, count // 7, 7):
        return _detections(salt, count // 7, pictures)
    if name.startswith("box_table") and len(shape) == 4 and shape[3] > 5:
        return _box_table(salt, shape, height, width)
    if name.startswith("im_info") and shape[1:] == (3,):
        return np.tile([height, width, 1], shape[0])
    # The rest are evenly spaced: no ties, and no real one is zero.
    ranks = generator(name + salt).permutation(count)
    if name.startswith("label"):
        return ranks % CLASSES
    if name.startswith("flag"):
        return np.resize(_FLAGS, count)
    if name.startswith("zero_one"):
        return ranks % 3 > 0
    if name.startswith("offsets_in_map"):  # as a max pooling's mask has: none twice in a map
        maps = ranks.reshape(int(np.prod(shape[:2])), -1)
        return maps.argsort(axis=1)
    if name.startswith("positive"):
        return 0.5 + ranks / float(count)
    if name.startswith("fraction"):
        return (ranks + 0.5) / count
    if name.startswith("wide_data"):  # from -10 to 10, and nearly half of them from -2 to 2
        return np.sinh(6 * (ranks + 0.3) / count - 3)
    return (4 * (ranks + 0.3) / count - 2) * (30 if name.startswith("large_data") else 1)


def weights_of(net, layers):
    # type: (Any, Any) -> dict[str, Any]
    return {
        "%s[%d]" % (layer, index): blob
        for layer, blobs in net.params.items()
        if layer in layers
        for index, blob in enumerate(blobs)
    }


def seed_inputs(net, scale=1.0, salt=""):
    # type: (Any, float, str) -> None
    shapes = [net.blobs[name].data.shape for name in net.inputs]
    tables = ("rois", "priors", "boxes", "detections", "im_info")
    plain = [shape for name, shape in zip(net.inputs, shapes) if not name.startswith(tables)]
    first = plain[0] if plain and plain[0] else (2, 1, 1, 1)
    for name, shape in zip(net.inputs, shapes):
        net.blobs[name].data.flat = np.ravel(input_values(name, shape, first, scale, salt))


def seed_weights(net, positive=()):
    # type: (Any, Any) -> None
    """The weights of the `positive` layers may be statistics, such as variances."""
    statistics = weights_of(net, positive)
    for name, blob in weights_of(net, net.params).items():
        low, high = (0.5, 1.5) if name in statistics else (-0.5, 0.5)
        blob.data.flat = generator(name).uniform(low, high, blob.count)


def seed(net):
    # type: (Any) -> None
    seed_inputs(net)
    seed_weights(net)


def seed_generators(number=1):
    # type: (int) -> None
    """Caffe's own, and those that Python layers draw from."""
    import random

    import caffe

    random.seed(number)
    np.random.seed(number)
    if hasattr(caffe, "set_random_seed"):
        caffe.set_random_seed(number)
        return
    with open("seeding.prototxt", "w") as solver:  # in an older pycaffe, only a solver does it
        solver.write("random_seed: %d net_param { }" % number)
    caffe.SGDSolver("seeding.prototxt")
