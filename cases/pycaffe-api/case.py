"""pycaffe's Net methods, caffe.io and NetSpec, each held to its definition or to a round trip."""

from caffe_faults import Check, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dense, inputs, layer

check = Check(id="pycaffe-api", title="pycaffe's calls do what they are documented to")

# Caffe 1.0 came after the fixes that these cases would find missing.
SINCE_1_0 = needs.field("InfogainLossParameter.axis")
# No layer is named after its top, since that hides a confusion of the two.
NET = "force_backward: true\n" + inputs(x=(2, 1, 1, 3))
NET += layer("double", "Power", "x", "doubled", "power_param { scale: 2 }")
NET += layer("square", "Power", "doubled", "squared", "power_param { power: 2 }")
NET += layer("shift", "Power", "squared", "y", "power_param { scale: -1 shift: 1 }")
OPENING = """
        net = caffe.Net("net.prototxt", caffe.TEST)
        x = np.arange(1, 16, dtype="f").reshape(5, 1, 1, 3)
"""


def on_the_net(job, script):
    job.blame("python/caffe/pycaffe.py")
    job.net(NET)
    return job.python(OPENING + script), np.arange(1, 16).reshape(5, 1, 1, 3)


def expect_blobs(job, run, call, **expected):
    job.expect(sorted(run[call]) == sorted(expected), f"{call} gives {sorted(run[call])}")
    for name, values in expected.items():
        job.expect_close(run[call][name], values, f"{name} of {call}", 1e-6)


@check.case()
def whole_passes(job):
    run, x = on_the_net(
        job,
        """
        report(forward=net.forward(x=x[:2], blobs=["doubled"]))
        report(backward=net.backward(y=x[2:4], diffs=["squared"]))
        report(forward_all=net.forward_all(x=x, blobs=["doubled"]))
        report(one_batch=net.forward_all(x=x[:2]), one_sample=net.forward_all(x=x[:1]))
    """,
    )
    expect_blobs(job, run, "forward", y=1 - 4 * x[:2] ** 2, doubled=2 * x[:2])
    expect_blobs(job, run, "backward", x=-8 * x[:2] * x[2:4], squared=-x[2:4])
    expect_blobs(job, run, "forward_all", y=1 - 4 * x**2, doubled=2 * x)
    expect_blobs(job, run, "one_batch", y=1 - 4 * x[:2] ** 2)
    expect_blobs(job, run, "one_sample", y=1 - 4 * x[:1] ** 2)


@check.case()
def batched_gradients(job):
    run, x = on_the_net(
        job,
        """
        more = dict(blobs=["doubled"], diffs=["squared"])
        outputs, diffs = net.forward_backward_all(x=x, y=x + 1, **more)
        report(outputs=outputs, diffs=diffs)
    """,
    )
    expect_blobs(job, run, "outputs", y=1 - 4 * x**2, doubled=2 * x)
    expect_blobs(job, run, "diffs", x=-8 * x * (x + 1), squared=-(x + 1))


@check.case(needs=[needs.call("Net.top_names")])
def partial_passes(job):
    run, x = on_the_net(
        job,
        """
        report(until=net.forward(x=x[:2], end="double"), untouched=net.blobs["y"].data)
        net.blobs["doubled"].data[...] = x[2:4]
        report(middle=net.forward(start="square", end="square", blobs=["x"]))
        net.blobs["squared"].diff[...] = 3
        report(back=net.backward(start="square", end="square"), below=net.blobs["x"].diff)
        report(tops=net.top_names["square"], bottoms=net.bottom_names["square"])
    """,
    )
    expect_blobs(job, run, "until", doubled=2 * x[:2])
    expect_blobs(job, run, "middle", squared=x[2:4] ** 2, x=x[:2])
    expect_blobs(job, run, "back", doubled=6 * x[2:4])
    job.expect(not np.any([run["untouched"], run["below"]]), "a pass went beyond its end")
    job.expect((run["tops"], run["bottoms"]) == (["squared"], ["doubled"]), "a layer's blobs")


@check.case()
def refusals(job):
    run, _ = on_the_net(
        job,
        """
        def refuses(call, **arrays):
            try:
                call(**arrays)
            except Exception:
                return True
            return False
        report(refused=[
            refuses(net.forward, doubled=x[:2]), refuses(net.forward, x=x[:1]),
            refuses(net.backward, x=x[:2]), refuses(net.backward, y=x[:1]),
        ])
    """,
    )
    job.expect(all(run["refused"]), f"of wrong names and batches, it refuses {run['refused']}")


@check.case(needs=[needs.call("Net.blob_loss_weights")])
def names_and_sharing(job):
    loss = layer("cost", "EuclideanLoss", ("b", "t"), "loss", "loss_weight: 0.5")
    job.net(
        inputs(x=(1, 2), t=(1, 3)), dense("b", "x"), dense("a", "x", more="bias_term: false"), loss
    )
    run = job.python("""
        net, other = (caffe.Net("net.prototxt", caffe.TEST) for _ in range(2))
        other.share_with(net)
        measure.fill_weights(net)
        report(own=measure.weights(net), shared=measure.weights(other), inputs=net.inputs)
        report(outputs=net.outputs, params=[[name, len(each)] for name, each in net.params.items()])
        report(losses={name: weight for name, weight in net.blob_loss_weights.items() if weight})
    """)
    job.expect_close(run["shared"], run["own"], "the shared weights", 0)
    told = [run["inputs"], sorted(run["outputs"]), run["params"], run["losses"]]
    right = [["x", "t"], ["a", "loss"], [["b", 2], ["a", 1]], {"loss": 0.5}]
    job.expect(told == right, f"its inputs, outputs, weights and losses are {told}")


@check.case(devices=["cpu"])
def protobuf_round_trips(job):
    run = job.python("""
        io = caffe.io
        values = np.arange(24).reshape(1, 2, 3, 4) - 3.5
        blob = io.array_to_blobproto(values, diff=2 * values)
        old = caffe.proto.caffe_pb2.BlobProto(num=1, channels=2, height=3, width=4)
        old.data.extend(values.ravel().tolist())
        report(blobs=[io.blobproto_to_array(each) for each in (blob, old)])
        report(diff=io.blobproto_to_array(blob, return_diff=True))
        datums = [io.array_to_datum(values[0], 5), io.array_to_datum((values[0] + 200).astype("B"))]
        report(datums=[io.datum_to_array(each) for each in datums], label=datums[0].label)
        report(stored=[[len(each.data), each.channels, each.width] for each in datums])
    """)
    values = np.arange(24).reshape(1, 2, 3, 4) - 3.5
    job.expect_close(run["blobs"], [values, values], "blobs, with a shape and with four sides", 0)
    job.expect_close(run["diff"], 2 * values, "the diff", 0)
    job.expect_close(run["datums"], [values[0], np.floor(values[0] + 200)], "the Datums", 0)
    job.expect((run["label"], run["stored"]) == (5, [[0, 2, 4], [24, 2, 4]]), "the Datums' fields")


@check.case(devices=["cpu"], needs=[SINCE_1_0, needs.empty_blobs])
def other_shapes_and_types(job):
    """Arrays of no to five axes and of whole numbers, an empty blob, and nets of one to five."""
    double = layer("y", "Power", "x", body="power_param { scale: 2 }")
    job.net("force_backward: true\n", inputs(x=(2, 3)), double)
    run = job.python("""
        io, net = caffe.io, caffe.Net("net.prototxt", caffe.TEST)
        arrays = [np.arange(2.0**axes).reshape([2] * axes) for axes in range(6)]
        back = [io.blobproto_to_array(io.array_to_blobproto(each)) for each in arrays]
        back += io.blobprotovector_str_to_arraylist(io.arraylist_to_blobprotovector_str(arrays))
        report(same=[bool(np.array_equal(*pair)) for pair in zip(back, arrays * 2)])
        datums = [io.array_to_datum(np.full((1, 1, 1), 300, kind)) for kind in ("i2", "i8", "f4")]
        report(values=[io.datum_to_array(each).item() for each in datums])
        pair = datums[0], io.array_to_datum(arrays[3], 0)
        report(labelled=[each.HasField("label") for each in pair])
        passes = []
        for each in arrays[1:]:
            net.blobs["x"].reshape(*each.shape)
            passes += [net.forward_all(x=each[[0, 1, 1]])["y"][:2], net.backward(y=each)["x"]]
            passes[-2:] = [bool(np.array_equal(seen, 2 * each)) for seen in passes[-2:]]
        report(passes=passes)
        net.blobs["x"].reshape(0, 3)
        net.reshape()
        report(empty=list(net.blobs["y"].shape))
    """)
    job.expect(all(run["same"]), f"of arrays with 0 to 5 axes, these come back: {run['same']}")
    job.expect_close(run["values"], [300] * 3, "Datums of other types than bytes")
    job.expect(run["labelled"] == [False, True], "a Datum's label is not set just when given")
    job.expect(all(run["passes"]), f"of passes on 1 to 5 axes, these are right: {run['passes']}")
    job.expect(run["empty"] == [0, 3], f"an empty batch gives the shape {run['empty']}")


@check.case(devices=["cpu"], needs=[SINCE_1_0])
def net_spec_names(job):
    """A top named by a string, a layer named apart from its top, and a layer with no top."""
    run = job.python("""
        L, n = caffe.layers, caffe.NetSpec()
        n["a/b"] = L.Input(shape=dict(dim=[1, 1, 3, 3]))
        n.conv = L.Convolution(n["a/b"], name="other", num_output=1, kernel_size=3)
        n.quiet = L.Silence(n.conv, ntop=0)
        with open("net.prototxt", "w") as out:
            out.write(str(n.to_proto()))
        net = caffe.Net("net.prototxt", caffe.TEST)
        report(told=[list(net._layer_names), list(net.blobs), net.forward()])
        report(alone=[layer.name for layer in n.conv.to_proto().layer])
    """)
    right = [["a/b", "other", "quiet"], ["a/b", "conv"], {}]
    job.expect(run["told"] == right, f"its layers, blobs and outputs are {run['told']}")
    job.expect(run["alone"] == ["Input1", "other"], f"a top's own net has {run['alone']}")


@check.case(devices=["cpu"])
def transformer(job):
    """Every subset of its steps, with a mean for each channel and for each pixel."""
    picture = np.random.RandomState(0).uniform(0, 1, (4, 5, 3))
    means = [np.array([10.0, 20, 30]), np.arange(60.0).reshape(3, 4, 5)]
    np.savez(job.path("given"), picture, *means)
    run = job.python("""
        given, results = np.load("given.npz"), []
        for steps in range(32):
            transformer = caffe.io.Transformer({"data": (1, 3, 4, 5)})
            transformer.set_transpose("data", (2, 0, 1))
            if steps & 1:
                transformer.set_channel_swap("data", (1, 2, 0))
            if steps & 2:
                transformer.set_raw_scale("data", 255)
            if steps & 4:
                transformer.set_mean("data", given["arr_%d" % (1 + steps // 16)])
            if steps & 8:
                transformer.set_input_scale("data", 0.25)
            done = transformer.preprocess("data", given["arr_0"])
            results.append([done, transformer.deprocess("data", done[None])])
        report(results=results)
    """)
    for steps, (done, undone) in enumerate(run["results"]):
        right = picture.transpose(2, 0, 1)[[1, 2, 0] if steps & 1 else [0, 1, 2]]
        right = right * (255 if steps & 2 else 1)
        right -= means[steps // 16].reshape(3, *((4, 5) if steps & 16 else (1, 1))) * bool(
            steps & 4
        )
        job.expect_close(done, right * (0.25 if steps & 8 else 1), f"preprocess, steps {steps:05b}")
        job.expect_close(undone, picture, f"deprocess, steps {steps:05b}")
    job.configurations = len(run["results"])


@check.case(devices=["cpu"])
def resizing_and_oversampling(job):
    run = job.python("""
        ramp = np.arange(10, 18, dtype="f")[None, :, None] * np.ones((8, 1, 1), "f")
        report(ramps=[caffe.io.resize_image(np.tile(ramp, n), (8, 15))[4, 7] for n in (1, 3, 4)])
        report(plain=caffe.io.resize_image(np.full((2, 2, 3), 7, "f"), (3, 4)))
        pictures = np.arange(2 * 6 * 7 * 2, dtype="f").reshape(2, 6, 7, 2)
        report(crops=caffe.io.oversample(list(pictures), (2, 3)))
    """)
    job.expect_close(np.concatenate(run["ramps"]), [13.5] * 8, "the middle of a stretched ramp")
    job.expect_close(run["plain"], np.full((3, 4, 3), 7), "a plain image, resized")
    corners = [(0, 0), (0, 4), (4, 0), (4, 4), (2, 2)]
    pictures = np.arange(2 * 6 * 7 * 2).reshape(2, 6, 7, 2)
    crops = [
        picture[top : top + 2, left : left + 3][:, ::step]
        for picture in pictures
        for step in (1, -1)
        for top, left in corners
    ]
    job.expect_close(run["crops"], crops, "the ten crops of each image", 0)


@check.case(devices=["cpu"], needs=[needs.call("caffe.NetSpec"), needs.layer("Silence")])
def net_spec(job):
    from google.protobuf import text_format

    run = job.python("""
        L, P, n = caffe.layers, caffe.params, caffe.NetSpec()
        n.data, n.label = L.DummyData(shape=[dict(dim=[2, 3]), dict(dim=[2])], ntop=2)
        n.fc = L.InnerProduct(
            n.data, num_output=4, weight_filler=dict(type="xavier"), param=[dict(lr_mult=2), {}]
        )
        n.relu = L.ReLU(n.fc, in_place=True)
        n.both = L.Eltwise(L.TanH(n.relu), L.TanH(n.relu), operation=P.Eltwise.MAX)
        n.loss = L.SoftmaxWithLoss(n.both, n.label, loss_weight=[0.5])
        report(text=str(n.to_proto()))
    """)
    right = [
        layer(
            "data",
            "DummyData",
            (),
            ("data", "label"),
            "dummy_data_param { shape { dim: [2, 3] } shape { dim: 2 } }",
        ),
        layer(
            "fc",
            "InnerProduct",
            "data",
            body="param { lr_mult: 2 } param { } "
            'inner_product_param { num_output: 4 weight_filler { type: "xavier" } }',
        ),
        layer("relu", "ReLU", "fc", "fc"),
        layer("TanH1", "TanH", "fc") + layer("TanH2", "TanH", "fc"),
        layer("both", "Eltwise", ("TanH1", "TanH2"), body="eltwise_param { operation: MAX }"),
        layer(
            "loss",
            "SoftmaxWithLoss",
            ("both", "label"),
            body="loss_weight: 0.5",
        ),
    ]
    made, meant = (
        text_format.Parse(text, job.target.schema.message("NetParameter")())
        for text in (run["text"], "".join(right))
    )
    job.expect(made == meant, f"NetSpec wrote\n{run['text']}")
