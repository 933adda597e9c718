"""Convolutions take any size. InnerProduct has a weight for each value that it was set up with."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import deployed

fault = Fault(
    id="input-reshaped-before-inner-product",
    title="The input changes size after a net with InnerProduct is set up",
    family="shapes",
    source=Source("https://github.com/BVLC/caffe/issues/6266"),
    record=Recorded("input reshaped"),
)


@fault.case(trigger=dict(crop=""), fixes={"crop": dict(crop="[:, :, 1:9, 1:9]")})
def larger_pictures(job, crop):
    batch = deployed.write(job)
    run = job.python(f"""
        {deployed.LOAD}
        larger = np.pad(np.load("batch.npy"), [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
        pictures = larger{crop}
        net.blobs["data"].reshape(*pictures.shape)
        report(scores=net.forward(data=pictures)["score"])
    """)
    deployed.expect_scores(job, run, batch)
