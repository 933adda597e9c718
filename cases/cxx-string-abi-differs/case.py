"""GCC 5 gave std::string a new layout and name, and so renamed every function that has one."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <cstdio>
    #include <glog/logging.h>

    int main(int count, char**) {
      CHECK_EQ(count, 1);
      std::printf("%d\\n", count);
    }
"""


fault = Fault(
    id="cxx-string-abi-differs",
    title="Caffe and a library use different C++ ABIs",
    family="building",
    source=Source("https://github.com/ContinuumIO/anaconda-issues/issues/9273"),
    record=Recorded("string abi"),
    needs=[
        *programs.system_toolchain,
        programs.header("glog/logging.h", "libgoogle-glog-dev"),
    ],
)


@fault.case(trigger=dict(abi=0), fixes={"same-abi": dict(abi=1)}, devices=["cpu"])
def glog(job, abi):
    flags = [f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-DGLOG_USE_GLOG_EXPORT", "-lglog"]
    programs.build(job, "main.cpp", SOURCE, *flags)
    programs.expect_output(job, 1)
