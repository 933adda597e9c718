"""A solver that names its neighbour, net.prototxt, works only when started in their folder."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import deployed, tiny
from caffe_faults.nets.layers import lmdb_feed

fault = Fault(
    id="file-path-not-from-working-folder",
    title="A prototxt, mean file or model is not found",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/3972"),
    record=Recorded("no such file"),
    edits=general("path"),
)
FROM_HERE = dict(trigger=dict(folder=""), fixes={"from-here": dict(folder="model/")})


@fault.case(**FROM_HERE)
def net(job, folder):
    job.lmdb("train_lmdb", *tiny.pictures())
    job.net(tiny.classifier(), name="model/net.prototxt")
    job.solver(name="model/solver.prototxt", net=f"{folder}net.prototxt")
    job.expect_learning(job.train(solver="model/solver.prototxt"))


@fault.case(**FROM_HERE)
def mean_file(job, folder):
    job.blob_file("model/mean.binaryproto", tiny.pictures()[0].mean(axis=0))
    feed = lmdb_feed(transform=f'scale: 0.0078125 mean_file: "{folder}mean.binaryproto"')
    tiny.learn(job, tiny.classifier(feed))


@fault.case(**FROM_HERE)
def deploy(job, folder):
    batch = deployed.write(job)
    job.net(deployed.net(), name="model/deploy.prototxt")
    run = job.python(f"""
        net = caffe.Net("{folder}deploy.prototxt", "model.caffemodel", caffe.TEST)
        report(scores=net.forward(data=np.load("batch.npy"))["score"])
    """)
    deployed.expect_scores(job, run, batch)
