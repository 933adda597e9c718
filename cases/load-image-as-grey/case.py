"""caffe.io.load_image passes as_grey, which scikit-image 0.16 dropped for as_gray."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny

fault = Fault(
    id="load-image-as-grey",
    title="caffe.io.load_image fails with a newer scikit-image",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/pull/6902", fix_confirmed=True),
    record=Recorded("as_grey"),
)


@fault.case(
    trigger=dict(load='caffe.io.load_image("picture.png")'),
    fixes={"imread": dict(load='skimage.img_as_float(skimage.io.imread("picture.png"))')},
    devices=["cpu"],  # no net runs
)
def colour(job, load):
    picture = tiny.pictures()[0][0]
    job.write("picture.png", job.png(picture))
    run = job.python(f"import skimage.io\nreport(picture={load})")
    job.expect_close(run["picture"], picture[::-1].transpose(1, 2, 0) / 255, "the image, as RGB")
