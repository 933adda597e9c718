"""Data layers with drawn settings, held to what their transformations are defined to do."""

from dataclasses import dataclass
from itertools import product

from caffe_faults import Check, needs
from caffe_faults.catalogue.experiment.prototxt import Word, fields_text
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import layer

check = Check(id="generated-data", title="Data layers and transformations follow their definitions")

CONFIGURATIONS = 12
SAMPLES = 40  # read from each: enough that a fair coin shows both its sides


@dataclass
class Feed:
    """A drawn layer, and the records that it should deliver in order, again and again."""

    text: str
    pictures: object
    labels: object
    batch: int
    phase: str
    transform: dict
    mean: object = 0
    preparation: str = ""


def is_recent(job):
    """Whether it is Caffe 1.0 or later."""
    return needs.field("InfogainLossParameter.axis").met(job.target)


def draw_records(draw, channels=(3, 1), least_side=1):
    random = np.random.RandomState(draw.between(0, 9999))
    shape = (draw.between(1, 7), draw.pick(*channels))
    shape += (draw.between(least_side, 7), draw.between(least_side, 7))
    return random.randint(0, 256, shape).astype("uint8"), random.permutation(shape[0]) * 2 + 1


def transformed_feed(job, draw, name, kind, settings, pictures, labels, **transform):
    transform, mean = transform | draw.some(scale=(0.5, -2), mirror=(True,)), 0
    transform |= draw.some(crop_size=range(1, min(pictures.shape[2:]) + 1))
    centring = draw.pick("none", "one", "each", "file")
    if centring == "file":
        mean = np.arange(pictures[0].size).reshape(pictures[0].shape) * 0.75
        job.blob_file(f"{name}.mean", mean)
        transform["mean_file"] = f"{name}.mean"
    elif centring != "none":
        transform["mean_value"] = [10, 20, 35][: pictures.shape[1] if centring == "each" else 1]
        mean = np.reshape(transform["mean_value"], (-1, 1, 1))
    batch, ((param, fields),) = draw.between(1, 4), settings.items()
    body = fields_text(**{param: fields | {"batch_size": batch}}, transform_param=transform)
    text = layer("feed", kind, (), ("data", "label"), body)
    return Feed(text, pictures, labels, batch, draw.pick("TEST", "TRAIN"), transform, mean)


def database(job, draw, name):
    pictures, labels = draw_records(draw)
    form = draw.deal("form", "bytes", "floats", "encoded", "encoded")
    pictures = pictures.astype("f") / 3 - 20 if form == "floats" else pictures
    job.lmdb(name, map(job.png, pictures) if form == "encoded" else pictures, labels)
    settings = {"data_param": {"source": name, "backend": Word("LMDB")}}
    forced = {}
    if form == "encoded" and is_recent(job) and draw.deal("forced", True, True, False):
        if pictures.shape[1] == 1:
            forced, pictures = {"force_color": True}, pictures.repeat(3, 1)
        else:  # an image whose colours are all alike has that value in grey
            forced, pictures = {"force_gray": True}, pictures[:, :1]
            job.lmdb(name, map(job.png, pictures.repeat(3, 1)), labels)
    return transformed_feed(job, draw, name, "Data", settings, pictures, labels, **forced)


def image_list(job, draw, name):
    pictures, labels = draw_records(draw)
    fields = {"source": f"{name}.txt"} | ({"is_color": False} if pictures.shape[1] == 1 else {})
    fields |= draw.some(root_folder=(f"{name}/",))
    stem = draw.deal("stem", "", "an image ") if is_recent(job) else ""
    files = [f"{stem}{number}.png" for number in range(len(labels))]
    for file, picture in zip(files, pictures, strict=True):
        job.write(f"{name}/{file}", job.png(picture))
    folder = "" if "root_folder" in fields else f"{name}/"
    lines = (f"{folder}{file} {label}" for file, label in zip(files, labels, strict=True))
    job.write(f"{name}.txt", "\n".join(lines) + draw.pick("\n", ""))
    if draw.maybe(3):  # plain images stay plain, however they are resized
        fields |= {"new_height": draw.between(2, 5), "new_width": draw.between(2, 5)}
        for file, picture in zip(files, pictures, strict=True):
            job.write(f"{name}/{file}", job.png(picture * 0 + picture[:, :1, :1]))
        pictures = np.tile(pictures[:, :, :1, :1], (fields["new_height"], fields["new_width"]))
    settings = {"image_data_param": fields}
    return transformed_feed(job, draw, name, "ImageData", settings, pictures, labels)


def hdf5_files(job, draw, name):
    import h5py

    pictures, labels = draw_records(draw)
    kind = draw.deal("kind", "float32", "float64", *["uint8", "int64"] * is_recent(job))
    cuts = [cut for cut in range(1, len(labels)) if draw.maybe(3)]
    parts = list(zip(np.split(pictures, cuts), np.split(labels, cuts), strict=True))
    for number, (data, label) in enumerate(parts):
        with h5py.File(job.path(f"{name}-{number}.h5"), "w") as file:
            file["data"], file["label"] = data.astype(kind), label.astype(kind)
    job.write(f"{name}.txt", "".join(f"{name}-{number}.h5\n" for number in range(len(parts))))
    batch = draw.between(1, 5)
    body = fields_text(hdf5_data_param={"source": f"{name}.txt", "batch_size": batch})
    text = layer("feed", "HDF5Data", (), ("data", "label"), body)
    return Feed(text, pictures, labels, batch, "TRAIN", {})


def memory(job, draw, name):
    pictures, labels = draw_records(draw)
    batch = draw.pick(*(size for size in range(1, 8) if len(labels) % size == 0))
    np.savez(job.path(name), data=pictures.astype("f"), label=labels.astype("f"))
    sides = dict(zip(("channels", "height", "width"), pictures.shape[1:], strict=True))
    body = fields_text(memory_data_param=sides | {"batch_size": batch})
    give = f"kept = dict(np.load('{name}.npz')); net.set_input_arrays(kept['data'], kept['label'])"
    text = layer("feed", "MemoryData", (), ("data", "label"), body)
    return Feed(text, pictures, labels, batch, "TRAIN", {}, preparation=give)


def views(feed, picture):
    """What a record may become, by its crop's corner and by whether it is mirrored."""
    whole = (picture.astype(float) - feed.mean) * feed.transform.get("scale", 1.0)
    height, width = ((feed.transform.get("crop_size") or side) for side in picture.shape[1:])
    room = picture.shape[1] - height, picture.shape[2] - width
    corners = [range(most + 1) if feed.phase == "TRAIN" else [most // 2] for most in room]
    steps = (1, -1) if feed.transform.get("mirror") else (1,)
    return {
        (top, left, step): whole[:, top : top + height, left : left + width][:, :, ::step]
        for top, left, step in product(*corners, steps)
    }


def expect_delivered(job, feed, data, labels):
    told = f"in phase {feed.phase}, {' '.join(feed.text.split())}"
    order = np.arange(len(data)) % len(feed.labels)
    job.expect_close(np.ravel(labels), feed.labels[order], f"the labels {told}")
    possible, met = [views(feed, picture) for picture in feed.pictures], set()
    for number, sample in enumerate(np.array(data)):
        fitting = {
            key
            for key, view in possible[order[number]].items()
            if view.shape == sample.shape and np.allclose(view, sample, 1e-5, 1e-4)
        }
        # Which one is down to chance, and a baseline needs the same words each time.
        job.expect(fitting, f"a sample is not its record, transformed, {told}")
        met |= fitting
    for place, what in enumerate(("row of a crop", "column of a crop", "mirroring")):
        choices, seen = ({key[place] for key in keys} for keys in (possible[0], met))
        job.expect(len(seen) >= min(len(choices), 2), f"the {what} never varies {told}")


def in_old_format(job, text):
    """With `layers`, and with the transformation among the data layer's own settings."""
    from google.protobuf import text_format

    from caffe_faults.parity.generated.forms import as_layers

    net = as_layers(text_format.Parse(text, job.target.schema.message("NetParameter")()))
    for feed in net.layers[:1]:
        own = feed.data_param if feed.HasField("data_param") else feed.image_data_param
        for field, value in feed.transform_param.ListFields():
            if hasattr(own, field.name):
                setattr(own, field.name, value)
                feed.transform_param.ClearField(field.name)
    return str(net)


def deliveries(job, kind, source):
    from caffe_faults.layers.draws import Draw

    job.blame(kind)
    job.blame("DataTransformer")
    seed, decks = job.target.options.seed, {}
    draws = (Draw(f"{seed} data {n}", decks=decks) for n in range(CONFIGURATIONS))
    feeds = [source(job, draw, f"feed{number}") for number, draw in enumerate(draws)]
    for number, feed in enumerate(feeds):
        # The product by 1 makes a GPU job read the batch from the device's copy.
        text = feed.text + layer("seen", "Power", "data")
        if number % 3 == 2 and is_recent(job):
            text = feed.text = in_old_format(job, text)
        job.net(text, name=f"net{number}.prototxt")
    run = job.python(f"""
        delivered = []
        for number, (phase, batch, preparation) in enumerate(
            {[(feed.phase, feed.batch, feed.preparation) for feed in feeds]}
        ):
            net = caffe.Net("net%d.prototxt" % number, getattr(caffe, phase))
            exec(preparation)
            data, labels = [], []
            for _ in range({SAMPLES} // batch):
                net.forward()
                data.extend(net.blobs["seen"].data.copy())
                labels.extend(net.blobs["label"].data.copy())
            delivered.append([data, labels])
        report(delivered=delivered)
    """)
    for feed, (data, labels) in zip(feeds, run["delivered"], strict=True):
        expect_delivered(job, feed, data, labels)
    job.configurations = len(feeds)


for kind, source, more in (
    ("Data", database, [needs.opencv]),
    ("ImageData", image_list, []),
    ("HDF5Data", hdf5_files, []),
    ("MemoryData", memory, []),
):
    check.case(
        variant=kind, arguments={"kind": kind, "source": source}, needs=[needs.layer(kind), *more]
    )(deliveries)


@check.case(needs=[needs.layer("DummyData")])
def dummy_data(job):
    """A constant top is filled once, and a random one in every pass."""
    fillers = [{"value": 3}, {"type": "uniform", "min": 1, "max": 2}]
    each = {"num": [2, 50], "channels": [3, 2], "height": [1, 2], "width": [4, 5]}
    once = {"num": 1, "channels": 2, "height": 3, "width": 1}
    job.net(
        layer(
            "a",
            "DummyData",
            (),
            ("three", "noise"),
            fields_text(dummy_data_param=each | {"data_filler": fillers}),
        ),
        layer("b", "DummyData", (), ("zeros", "more"), fields_text(dummy_data_param=once)),
    )
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        report(**net.forward())
        net.blobs["three"].data[...] = 7
        report(again=net.forward())
    """)
    noise = np.array(run["noise"])
    job.expect_close(run["three"], np.full((2, 3, 1, 4), 3), "the constant")
    job.expect_close(run["again"]["three"], np.full((2, 3, 1, 4), 7), "the constant, once set")
    job.expect_close([run["zeros"], run["more"]], np.zeros((2, 1, 2, 3, 1)), "the default")
    job.expect(noise.shape == (50, 2, 2, 5), f"the noise has the shape {noise.shape}")
    job.expect_close([noise.min(), noise.mean(), noise.max()], [1, 1.5, 2], "the noise", 0.04)
    job.expect(run["again"]["noise"] != run["noise"], "the noise is the same in the next pass")


@check.case(arguments=dict(mean_file=False), needs=[needs.layer("WindowData")])
@check.case(
    arguments=dict(mean_file=True), variant="windows-mean-file", needs=[needs.layer("WindowData")]
)
def windows(job, mean_file):
    """A batch is background windows and then objects, each grown by its context and mirrored."""
    channel, row, column = np.indices((3, 14, 16))
    job.write("0.png", job.png((40 + 20 * channel + 5 * row + 7 * column).astype("uint8")))
    # By class, the first corner of a window of 4x4. The context of two goes over an edge.
    corners = {0: (8, 6), 1: (3, 2), 2: (0, 0), 3: (12, 10)}
    rows = [
        f"{n or 4} {0.9 if n else 0.1} {x} {y} {x + 3} {y + 3}" for n, (x, y) in corners.items()
    ]
    rows.append("5 0.3 0 0 9 9")  # between the thresholds, and so never taken
    job.write("windows.txt", "\n".join(["# 0", "0.png", "3", "14", "16", "5", *rows, ""]))
    mean = 10 + 10 * channel[:, :12, :12] + mean_file * (20 * row - 30 * column)[:, :12, :12]
    job.blob_file("mean.binaryproto", mean)
    centring = dict(mean_file="mean.binaryproto") if mean_file else dict(mean_value=[10, 20, 30])
    settings = dict(source="windows.txt", batch_size=4, fg_fraction=0.25, context_pad=2)
    body = fields_text(
        window_data_param=settings | dict(fg_threshold=0.5, bg_threshold=0.2, scale=0.5),
        transform_param=dict(crop_size=8, mirror=True, **centring),
    )
    job.net(layer("feed", "WindowData", (), ("data", "label"), body))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        batches = [{name: blob.copy() for name, blob in net.forward().items()} for _ in range(80)]
        report(**{name: np.concatenate([each[name] for each in batches]) for name in batches[0]})
    """)
    labels = np.reshape(run["label"], (-1, 4)).astype(int)
    is_ordered = not labels[:, :3].any() and set(labels[:, 3]) == {1, 2, 3}
    job.expect(is_ordered, "a batch is not three backgrounds and then one of the objects")
    steps = set()
    for sample, label in zip(np.array(run["data"]), labels.flat, strict=True):
        pixels = sample / 0.5 + mean[:, 2:10, 2:10]
        both = np.stack([sample, pixels])
        fitting = {step for step in (1, -1) if is_window(*both[..., ::step], *corners[label])}
        job.expect(fitting, "a sample is not its window with 2 pixels around it")
        steps |= fitting
    job.expect(len(steps) == 2, "the mirroring never varies")


def is_window(sample, pixels, left, top):
    """Zero beyond the image. The layer takes a pixel more and resizes, so one may be off."""
    channel, row, column = np.indices(sample.shape)
    row, column = row + top - 2, column + left - 2
    picture = 40 + 20 * channel + 5 * row + 7 * column
    inside = (row >= 0) & (row < 13) & (column >= 0) & (column < 15)
    outside = (row < 0) | (row > 13) | (column < 0) | (column > 15)
    return np.allclose(pixels[inside], picture[inside], atol=13) and not sample[outside].any()
