"""The Makefile links OpenCV 2's three modules unless OPENCV_VERSION is 3."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="opencv-imgcodecs-not-linked",
    title="The linker does not find cv::imread",
    family="building",
    source=Source("OPENCV_VERSION in Caffe's Makefile"),
    record=Recorded("image codecs"),
    needs=[
        *programs.system_toolchain,
        programs.header("opencv4/opencv2/imgcodecs.hpp", "OpenCV 4's libopencv-imgcodecs-dev"),
    ],
)


@fault.case(
    trigger=dict(more=[]), fixes={"imgcodecs": dict(more=["-lopencv_imgcodecs"])}, devices=["cpu"]
)
def core_alone(job, more):
    programs.grey_picture(job, "cv::IMREAD_COLOR", *more, "-lopencv_core")
