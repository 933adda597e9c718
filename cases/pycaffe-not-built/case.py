"""A checkout's python/ folder is a package even before `make pycaffe` adds the extension to it."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.nets import deployed
from caffe_faults.observed.installation import FailedImport

fault = Fault(
    id="pycaffe-not-built",
    title="import caffe finds a checkout whose pycaffe is not built",
    family="environment",
    source=Source("https://github.com/yjxiong/temporal-segment-networks/issues/111"),
    record=Recorded("pycaffe not built"),
    signs=[Sign(FailedImport, lambda seen: seen.name in ("_caffe", "proto"))],
)


@fault.case(trigger=dict(path=["checkout/python"]), fixes={"built-one": dict(path=[])})
def unbuilt_checkout(job, path):
    for name in ("__init__.py", "pycaffe.py"):  # the import gets no further than these
        job.write(f"checkout/python/caffe/{name}", (job.target.package / name).read_bytes())
    batch = deployed.write(job)
    script = f'{deployed.LOAD}\nreport(scores=net.forward(data=np.load("batch.npy"))["score"])'
    run = job.python(script, python_path=path, fresh=bool(path))
    deployed.expect_scores(job, run, batch)
