"""A blob is NxCxHxW, and copying into it neither transposes nor resizes."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import deployed

fault = Fault(
    id="input-array-does-not-fit-blob",
    title="An image is copied into a blob of another shape",
    family="python",
    source=Source("https://github.com/BVLC/caffe/issues/4480"),
    record=Recorded("array for blob"),
)


def forward(job, batch, prepare):
    run = job.python(f"""
        {deployed.LOAD}
        report(scores=net.forward(data=np.load("loaded.npy"){prepare})["score"])
    """)
    deployed.expect_scores(job, run, batch)


@fault.case(trigger=dict(prepare=""), fixes={"transpose": dict(prepare=".transpose(0, 3, 1, 2)")})
def channels_last(job, prepare):
    batch = deployed.write(job)
    job.array("loaded.npy", batch.transpose(0, 2, 3, 1))
    forward(job, batch, prepare)


@fault.case(trigger=dict(prepare=""), fixes={"resize": dict(prepare="[:, :, ::2, ::2]")})
def twice_the_size(job, prepare):
    batch = deployed.write(job)
    job.array("loaded.npy", batch.repeat(2, axis=2).repeat(2, axis=3))
    forward(job, batch, prepare)
