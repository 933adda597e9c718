"""Memory grows with the batch, and iter_size buys the same update with a smaller one.

The kernel kills a process that outgrows the machine. Here a budget stands in for the machine,
and the harness for the kernel: it goes by the run's real peak.
"""

from caffe_faults import Fault, Recorded, Sign, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, layer, softmax_loss
from caffe_faults.observed.job import MemoryShortage

# Each sample costs 16 MiB: 32 channels of 256x256 floats, as data and as gradients.
SIZE, CHANNELS, SAMPLE_BYTES = 256, 32, 16 << 20
PICTURE_BYTES = 3 * 8 * 8 * 4

fault = Fault(
    id="oom-kill",
    title="The batch does not fit in memory, and the kernel kills training",
    family="environment",
    source=Source(
        "https://forums.developer.nvidia.com/t/train-caffe-model-task-failed-with-error-code-9/65779",
        fix_confirmed=True,
    ),
    record=Recorded("out of memory kill"),
    needs=[needs.field("SolverParameter.iter_size")],
    culprit="batch_size",
    signs=[Sign(MemoryShortage, lambda shortage: not shortage.on_gpu)],
)


def budget_and_ballast(job, via):
    """Room for two samples and not for three, above what this build takes for a tiny job.

    A CUDA build takes hundreds of MiB, and pages in more as it exits, which would hide the peak
    of small samples. There a side branch makes each sample larger, and leaves the update as it is.
    """
    job.net(tiny.classifier(hdf5_feed()), name="tiny.prototxt")
    job.solver("tiny_solver.prototxt", net="tiny.prototxt", max_iter=1)
    idle = job.train(via, solver="tiny_solver.prototxt", memory_budget=4 << 30)
    copies = max(0, idle.peak_memory // 4 - 2 * SAMPLE_BYTES) // PICTURE_BYTES
    budget = idle.memory_growth + int(2.9 * (SAMPLE_BYTES + copies * PICTURE_BYTES))
    if not copies:
        return budget, ""
    job.require(needs.layer("Tile"))
    wide = layer("wide", "Tile", "data", body=f"tile_param {{ tiles: {copies} }}")
    return budget, wide + layer("end", "Silence", "wide", ())


def train(job, name, batch, via, budget=None, ballast=""):
    # Tiny images are enlarged inside the net, so that the data itself takes no room.
    enlarge = f"num_output: 1 kernel_size: {SIZE // 8} stride: {SIZE // 8}"
    job.net(
        hdf5_feed(batch=batch),
        ballast,
        layer(
            "large",
            "Deconvolution",
            "data",
            body=f'convolution_param {{ {enlarge} weight_filler {{ type: "gaussian" }} }}',
        ),
        conv("conv1", "large", CHANNELS, kernel=1),
        # With a mean, each gradient sums 65,536 terms, which the reference BLAS gets 3% wrong.
        layer("peak", "Pooling", "conv1", body="pooling_param { pool: MAX global_pooling: true }"),
        dense("score", "peak"),
        softmax_loss(),
        name=f"{name}.prototxt",
    )
    job.solver(
        f"{name}_solver.prototxt",
        net=f"{name}.prototxt",
        iter_size=10 // batch,
        max_iter=1,
        display=0,
        base_lr=1,
        snapshot_after_train=True,
        snapshot_prefix=name,
    )
    job.train(via, solver=f"{name}_solver.prototxt", memory_budget=budget)
    model = job.target.schema.message("NetParameter")()
    model.ParseFromString(job.path(f"{name}_iter_1.caffemodel").read_bytes())
    return {each.name: [np.array(blob.data) for blob in each.blobs] for each in model.layer}


@fault.case(
    trigger=dict(batch=5),
    fixes={"batch-2x5": dict(batch=2)},
    variants={via: dict(via=via) for via in ("pycaffe", "tool")},
    devices=["cpu"],
)
def budgeted(job, batch, via):
    tiny.write_hdf5(job, count=10)
    weights = train(job, "budgeted", batch, via, *budget_and_ballast(job, via))
    reference = train(job, "unlimited", 5, via)
    # Biases start at 0, so after one step they are the update itself.
    job.expect(np.abs(reference["score"][1]).max() > 1e-3, "the step changed nothing")
    for name in ("large", "conv1", "score"):
        for seen, expected in zip(weights[name], reference[name], strict=True):
            job.expect_close(seen, expected, f"{name}, against batch 5 x 2", 2e-3)
