"""caffe.io.load_image passes as_grey, which scikit-image 0.16 dropped for as_gray."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.builds.recipe.pycaffe import UNMENDED
from caffe_faults.nets import tiny

fault = Fault(
    id="load-image-as-grey",
    title="caffe.io.load_image fails with a newer scikit-image",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/pull/6902", fix_confirmed=True),
    record=Recorded("as_grey"),
)


@fault.case(
    trigger=dict(keyword=b"as_grey=", load='caffe.io.load_image("picture.png")'),
    fixes={
        "no-keyword": dict(keyword=b""),
        "imread": dict(load='skimage.img_as_float(skimage.io.imread("picture.png"))'),
    },
    devices=["cpu"],  # no net runs
)
def colour(job, keyword, load):
    # A managed build has mended this, and kept the file as it came.
    unmended = job.target.package / f"io.py{UNMENDED}"
    script = "import skimage.io\n"
    if unmended.exists() or not keyword:
        source = unmended if unmended.exists() else job.target.package / "io.py"
        job.write("caffe_io.py", source.read_bytes().replace(b"as_grey=", keyword))
        script += 'exec(open("caffe_io.py", "rb").read(), vars(caffe.io))\n'
    picture = tiny.pictures()[0][0]
    job.write("picture.png", job.png(picture))
    run = job.python(f"{script}report(picture={load})")
    job.expect_close(run["picture"], picture[::-1].transpose(1, 2, 0) / 255, "the image, as RGB")
