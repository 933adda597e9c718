"""OpenCV 3's C++ headers still brought in the C interface, and OpenCV 4's do not."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="opencv4-dropped-constants",
    title="Caffe does not compile with OpenCV 4",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6680"),
    record=Recorded("c names"),
    needs=[
        *programs.system_toolchain,
        programs.header("opencv4/opencv2/imgcodecs.hpp", "OpenCV 4's libopencv-imgcodecs-dev"),
    ],
)


@fault.case(
    trigger=dict(flag="CV_LOAD_IMAGE_COLOR"),
    fixes={"new-name": dict(flag="cv::IMREAD_COLOR")},
    devices=["cpu"],
)
def load_image(job, flag):
    programs.grey_picture(job, flag, "-lopencv_imgcodecs", "-lopencv_core")
