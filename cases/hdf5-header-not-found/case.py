"""Debian can install a serial and an MPI HDF5 side by side, so neither is in /usr/include."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="hdf5-header-not-found",
    title="The compiler does not find hdf5.h",
    family="building",
    source=Source("INCLUDE_DIRS in Caffe's Makefile.config.example"),
    record=Recorded("hdf5 header folder"),
    needs=[*programs.system_toolchain, programs.system_header("hdf5/serial/hdf5.h", "libhdf5-dev")],
)


@fault.case(
    trigger=dict(flags=[]),
    fixes={"serial-folder": dict(flags=["-I/usr/include/hdf5/serial"])},
    devices=["cpu"],
)
def default_path(job, flags):
    programs.hdf5_round_trip(job, *flags, "-lhdf5_serial_hl", "-lhdf5_serial")
