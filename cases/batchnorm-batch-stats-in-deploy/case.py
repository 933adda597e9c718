"""A batch of one sample is its own mean, so normalising by the batch leaves nothing of it."""

from caffe_faults import Fault, Met, Scene, SetField, Sign, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import inputs

ERASED = Silent("batch-dependent", "A sample's result depends on the rest of its batch")


def uses_the_batch(scene):
    for each in () if scene.trains else scene.of_type("BatchNorm"):
        settings = {field.name: value for field, value in each.batch_norm_param.ListFields()}
        if settings.get("use_global_stats") is False:
            yield Met(
                each,
                "batch_norm_param.use_global_stats",
                cause="It normalises by each test batch, so a result depends on its neighbours.",
                fix="Remove use_global_stats: Caffe then chooses by the phase.",
            )


def edits(job):
    wrong = (
        each for each in job.of_type("BatchNorm") if not each.batch_norm_param.use_global_stats
    )
    yield [SetField(each, "batch_norm_param.use_global_stats", None) for each in wrong]


fault = Fault(
    id="batchnorm-batch-stats-in-deploy",
    title="BatchNorm is deployed with use_global_stats: false",
    family="wiring",
    source=Source("https://github.com/antingshen/resnet-protofiles/issues/11"),
    cause="The setting was copied from a training net, so the learnt statistics are ignored.",
    fix="Remove use_global_stats. Its default follows the phase.",
    needs=[needs.layer("BatchNorm")],
    symptoms=[ERASED],
    signs=[Sign(Scene, uses_the_batch)],
    edits=edits,
)


@fault.case(trigger=dict(setting="use_global_stats: false"), fixes={"default": dict(setting="")})
def one_sample(job, setting):
    samples = np.random.RandomState(0).randn(64, 4, 1, 1) * 3 + 5
    job.array("samples.npy", samples)
    job.net(inputs(data=samples.shape), tiny.batch_norm(job, "norm", "data", setting))
    run = job.python("""
        samples = np.load("samples.npy")
        trained = caffe.Net("net.prototxt", caffe.TRAIN)
        for _ in range(3):
            trained.forward(data=samples)
        trained.save("model.caffemodel")
        net = caffe.Net("net.prototxt", "model.caffemodel", caffe.TEST)
        net.blobs["data"].reshape(1, 4, 1, 1)
        report(alone=net.forward(data=samples[:1])["norm"][0])
    """)
    job.observe(ERASED, np.abs(run["alone"]).max() < 1e-3, "a sample on its own comes out as 0")
    right = (samples[0] - samples.mean(0)) / samples.std(0)
    job.expect_close(run["alone"], right, "the normalised sample", 0.02)
