"""Runs the part of a real net that lies below a layer, to see what that layer would be given."""

import caffe
import numpy as np

MYPY = False
if MYPY:
    from . import seeding
else:
    import seeding


def run_below(file, phase, blobs, varied):
    # type: (str, str, list[str], list[str]) -> None
    """Twice, with other weights and `varied` inputs, to show which blobs depend on those."""
    seeding.seed_generators()
    net = caffe.Net(file, getattr(caffe, phase))
    given = dict(np.load("given.npz"))
    seeding.seed_inputs(net)
    for salt in ("first", "second"):
        for name, blob in seeding.weights_of(net, net.params).items():
            reach = 2.0 / np.sqrt(blob.count / max(len(blob.data), 1)) if blob.data.ndim > 1 else 0
            low, high = (-reach, reach) if reach else (0.1, 0.5)
            blob.data.flat = seeding.generator(name + salt).uniform(low, high, blob.count)
        for name in varied:
            blob = net.blobs[name]
            blob.data.flat = seeding.generator(name + salt).uniform(-2, 2, blob.count)
        for name, values in given.items():
            net.blobs[name].data.flat = values.ravel()
        if len(net.layers):
            net._forward(0, len(net.layers) - 1)
        np.savez(salt + ".npz", *[net.blobs[name].data for name in blobs])
