"""HDF5's macros pass the headers' version to the library, which aborts if it is not its own."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs


def has_another_hdf5(target):
    own = programs.prefix(target) / "include/H5public.h"
    system = programs.SYSTEM_HEADERS / "hdf5/serial/H5public.h"
    if not (own.exists() and system.exists()):
        return False
    parts = ("H5_VERS_MINOR", "H5_VERS_RELEASE")
    return any(programs.defined(own, part) != programs.defined(system, part) for part in parts)


fault = Fault(
    id="hdf5-headers-differ-from-library",
    title="Caffe is compiled with one HDF5 and loads another",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/1959"),
    record=Recorded("hdf5 versions"),
    needs=[
        programs.compiler,
        Need(
            "an HDF5 beside the interpreter, and one of another version in the system",
            has_another_hdf5,
            "use --caffe conda, and install libhdf5-dev",
        ),
    ],
)


@fault.case(trigger=dict(own=True), fixes={"one-hdf5": dict(own=False)}, devices=["cpu"])
def conda_library(job, own):
    folder = programs.prefix(job.target) / "lib"
    conda = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lhdf5_hl", "-lhdf5"]
    libraries = conda if own else ["-lhdf5_serial_hl", "-lhdf5_serial"]
    programs.hdf5_round_trip(job, "-I/usr/include/hdf5/serial", *libraries)
