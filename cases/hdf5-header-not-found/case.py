"""Debian can install a serial and an MPI HDF5 side by side, so neither is in /usr/include."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

HIDDEN = Need(
    "an HDF5 outside the compiler's own folders",
    lambda target: programs.has_serial_hdf5(target) or programs.toolchain(target).prefix,
    "install libhdf5-dev",
)

fault = Fault(
    id="hdf5-header-not-found",
    title="The compiler does not find hdf5.h",
    family="building",
    source=Source("INCLUDE_DIRS in Caffe's Makefile.config.example"),
    record=Recorded("hdf5 header folder"),
    needs=[*programs.system_toolchain, HIDDEN],
)


@fault.case(trigger=dict(told=False), fixes={"serial-folder": dict(told=True)}, devices=["cpu"])
def default_path(job, told):
    is_debians = programs.has_serial_hdf5(job.target)
    folder, name = ("hdf5/serial", "hdf5_serial") if is_debians else ("", "hdf5")
    flags = [f"-I{programs.headers(job.target) / folder}"] if told else []
    programs.hdf5_round_trip(job, *flags, f"-l{name}_hl", f"-l{name}")
