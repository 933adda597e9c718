"""Layers that move data in and out of a net must deliver exactly what they were given."""

from caffe_faults import Check, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, inputs, layer, lmdb_feed, python_layer
from caffe_faults.parity import coverage

check = Check(id="data-layer-parity", title="Data layers deliver what they were given")

# Three batches of two from five samples: the source must wrap around.
ORDER = [0, 1, 2, 3, 4, 0]
TRANSFORM = "scale: 0.5 mean_value: 10 mean_value: 20 mean_value: 30 crop_size: 4"


def samples():
    return tiny.pictures(count=5, size=6)


def transformed(images):
    return (images[:, :, 1:5, 1:5] - np.reshape([10, 20, 30], (3, 1, 1))) * 0.5


def covering(layer_type, depth="forward"):
    coverage.cover(layer_type)

    def add(body):
        @check.case(variant=layer_type.lower(), needs=[needs.layer(layer_type)])
        def covered(job):
            job.cover(layer_type, "none")  # what stands if it skips
            body(job)
            job.cover(layer_type, depth)

    return add


def expect_batches(job, feed, images, labels, preparation=""):
    # The product by 1 makes a GPU job read the batch from the device's copy.
    job.net(feed, layer("seen", "Power", "data"))
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        {preparation}
        batches = [{{k: v.copy() for k, v in net.forward().items()}} for _ in range(3)]
        report(**{{k: np.concatenate([each[k] for each in batches]) for k in batches[0]}})
    """)
    job.expect_close(run["seen"], images, "the images")
    job.expect_close(np.ravel(run["label"]), labels, "the labels")


def source(kind, body):
    return layer("feed", kind, (), ("data", "label"), body)


@covering("Data")
def lmdb(job):
    images, labels = samples()
    job.lmdb("train_lmdb", images, labels)
    expect_batches(
        job, lmdb_feed(batch=2, transform=TRANSFORM), transformed(images)[ORDER], labels[ORDER]
    )


@covering("HDF5Data")
def hdf5(job):
    images, labels = samples()
    job.hdf5("train", data=images, label=labels)
    expect_batches(job, hdf5_feed(batch=2), images[ORDER], labels[ORDER])


@covering("ImageData")
def image_list(job):
    images, labels = samples()
    for number, image in enumerate(images):
        job.write(f"{number}.png", job.png(image))
    job.write("list.txt", "".join(f"{n}.png {label}\n" for n, label in enumerate(labels)))
    settings = 'image_data_param { source: "list.txt" batch_size: 2 }'
    feed = source("ImageData", f"{settings} transform_param {{ {TRANSFORM} }}")
    expect_batches(job, feed, transformed(images)[ORDER], labels[ORDER])


@covering("WindowData")
def windows(job):
    """Windows are drawn at random, so there is one to draw, and no room for the background one."""
    images, _ = samples()
    job.write("0.png", job.png(images[0]))
    job.write("windows.txt", "# 0\n0.png\n3\n6\n6\n2\n2 1.0 1 1 4 4\n0 0.0 0 0 3 3\n")
    settings = 'window_data_param { source: "windows.txt" batch_size: 2 fg_fraction: 1 scale: 0.5 }'
    feed = source("WindowData", f"{settings} transform_param {{ {TRANSFORM} }}")
    expect_batches(job, feed, transformed(images)[[0] * 6], [2] * 6)


@covering("MemoryData")
def memory(job):
    images, labels = samples()
    np.savez(job.path("arrays.npz"), data=images[:4].astype("f"), label=labels[:4].astype("f"))
    feed = source(
        "MemoryData", "memory_data_param { batch_size: 2 channels: 3 height: 6 width: 6 }"
    )
    give = (
        'given = dict(np.load("arrays.npz")); net.set_input_arrays(given["data"], given["label"])'
    )
    order = [0, 1, 2, 3, 0, 1]
    expect_batches(job, feed, images[order], labels[order], give)


@covering("HDF5Output")
def hdf5_output(job):
    import h5py

    settings = 'hdf5_output_param { file_name: "out.h5" }'
    save = layer("save", "HDF5Output", ("data", "label"), (), settings)
    job.net(inputs(data=(2, 3, 1, 1), label=(2, 1, 1, 1)), save)
    job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = range(6)
        net.blobs["label"].data.flat = [7, 8]
        net.forward()
    """)
    with h5py.File(job.path("out.h5")) as file:
        job.expect_close(np.ravel(file["data"]), range(6), "the data")
        job.expect_close(np.ravel(file["label"]), [7, 8], "the labels")


@covering("Python", "gradient")
def python(job):
    """Between two native layers, so that on a GPU both passes cross to the host and back."""
    job.write(
        "triple.py",
        """
        import caffe

        class Triple(caffe.Layer):
            def setup(self, bottom, top):
                pass
            def reshape(self, bottom, top):
                top[0].reshape(*bottom[0].data.shape)
            def forward(self, bottom, top):
                top[0].data[...] = 3 * bottom[0].data
            def backward(self, top, propagate_down, bottom):
                bottom[0].diff[...] = 3 * top[0].diff
        """,
    )
    double = "power_param { scale: 2 }"
    job.net(
        "force_backward: true\n" + inputs(data=(1, 3)),
        layer("before", "Power", "data", body=double),
        python_layer("tripled", "triple.Triple", "before"),
        layer("after", "Power", "tripled", body=double),
    )
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].data.flat = [1, 2, 3]
        report(output=net.forward()["after"])
        net.blobs["after"].diff.flat = [4, 5, 6]
        net.backward()
        report(gradient=net.blobs["data"].diff)
    """)
    job.expect_close(run["output"], [[12, 24, 36]], "the output")
    job.expect_close(run["gradient"], [[48, 60, 72]], "the gradient")
