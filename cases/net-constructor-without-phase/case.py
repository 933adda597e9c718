"""Since early 2015 a net's phase is an argument of its constructor, and it has no default."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import deployed

fault = Fault(
    id="net-constructor-without-phase",
    title="caffe.Net is called without a phase",
    family="python",
    source=Source("https://github.com/BVLC/caffe/issues/3350"),
    record=Recorded("net without phase"),
)


@fault.case(trigger=dict(phase=""), fixes={"phase": dict(phase=", caffe.TEST")})
def two_paths(job, phase):
    batch = deployed.write(job)
    run = job.python(f"""
        net = caffe.Net("net.prototxt", "model.caffemodel"{phase})
        report(scores=net.forward(data=np.load("batch.npy"))["score"])
    """)
    deployed.expect_scores(job, run, batch)
