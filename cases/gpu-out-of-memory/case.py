"""A blob's GPU memory is allocated at its first use, so too large a batch dies in step one.

One request for more than the whole card fails at once and takes nothing from its other users.
A blob cannot reach 8 GiB, though, so a larger card has to be filled, which needs the user's leave.
An integrated GPU is never asked: its memory is the system's, and the kernel would kill for it.
"""

from caffe_faults import Fault, Recorded, Sign, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, hdf5_feed, layer, softmax_loss
from caffe_faults.observed.job import MemoryShortage

SAMPLES, SAMPLE_BYTES = 64, 3 * 8 * 8 * 4
LARGEST_BLOB_BYTES = 2**33 - 2**20
EMULATED_CARD_MIB = 8

fault = Fault(
    id="gpu-out-of-memory",
    title="The batch does not fit in the GPU's memory",
    family="gpu",
    source=Source("https://github.com/BVLC/caffe/issues/3744"),
    record=Recorded("full gpu"),
    needs=[needs.field("SolverParameter.iter_size"), needs.layer("Tile"), needs.own_memory],
    culprit="batch_size",
    signs=[Sign(MemoryShortage, lambda shortage: shortage.on_gpu)],
)


def card_bytes(job):
    if job.target.gpu.evidence != "gpu":
        return EMULATED_CARD_MIB << 20
    if not needs.own_memory.met(job.target):  # a reproducer is written even where needs are unmet
        job.skip(needs.own_memory.reason)
    return max(device.memory for device in job.target.cuda.devices)


def update(job, name, batch, wide_layers, **how):
    parts = hdf5_feed(batch=batch), *wide_layers, dense("score", "data"), softmax_loss()
    job.net(*parts, name=f"{name}.prototxt")
    job.solver(f"{name}_solver.prototxt", net=f"{name}.prototxt", iter_size=SAMPLES // batch)
    script = f"""
        solver = caffe.get_solver("{name}_solver.prototxt")
        measure.fill_weights(solver.net, scale=0.05)
        start = measure.weights(solver.net)
        solver.step(1)
        report(update=measure.weights(solver.net) - start)
    """
    return job.python(script, **how)["update"]


@fault.case(trigger=dict(batch=SAMPLES), fixes={"batch-1x64": dict(batch=1)}, devices=["gpu"])
def one_large_batch(job, batch):
    images, labels = tiny.pictures(count=SAMPLES)
    job.hdf5("train", data=tiny.scaled(images), label=labels)
    # Side branches stand for a deep net's activations: together they just exceed the card.
    branches = card_bytes(job) // LARGEST_BLOB_BYTES + 1
    if branches > 1:
        job.require(needs.whole_card)
    copies = card_bytes(job) // (branches * SAMPLES * SAMPLE_BYTES) + 1
    wide = [
        layer(f"wide{n}", "Tile", "data", body=f"tile_param {{ tiles: {copies} }}")
        + layer(f"end{n}", "Silence", f"wide{n}", ())
        for n in range(branches)
    ]
    small_card = {"EMULATED_CUDA_MEMORY_MIB": str(EMULATED_CARD_MIB)}
    seen = update(job, "wide", batch, wide, env=small_card)
    expected = update(job, "reference", SAMPLES, [], device="cpu")
    job.expect(any(expected), "the step changed nothing")
    job.expect_close(seen, expected, "the update, against the whole batch on the CPU")
