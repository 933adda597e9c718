"""libcaffe.so takes in a static library's code, which must then work at any address."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

LIBRARY = "int level = 41;\nint next_level(void) { return ++level; }\n"
SOURCE = """
    #include <stdio.h>

    int next_level(void);
    int main(void) { printf("%d\\n", next_level()); }
"""


fault = Fault(
    id="static-library-without-pic",
    title="A static library cannot be linked into libcaffe.so",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/2226"),
    record=Recorded("not pic"),
    needs=[*programs.system_toolchain],
)


@fault.case(trigger=dict(flag="-fno-PIC"), fixes={"pic": dict(flag="-fPIC")}, devices=["cpu"])
def archive(job, flag):
    job.write("flags.c", LIBRARY)
    gcc, ar = map(programs.toolchain(job.target).program, ["gcc", "ar"])
    job.program(gcc, "-c", flag, "flags.c")
    job.program(ar, "rc", "libflags.a", "flags.o")
    link = ["-shared", "-Wl,-u,next_level", "libflags.a", "-o", "libwhole.so"]
    job.program(gcc, *link, env={"LC_ALL": "C"})
    programs.build(job, "main.c", SOURCE, "./libwhole.so")
    programs.expect_output(job, 42)
