"""Caffe's Makefile links -lhdf5_hl -lhdf5, and Debian's names say which HDF5 is meant."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="hdf5-library-not-found",
    title="The linker does not find -lhdf5_hl",
    family="building",
    source=Source("LIBRARIES in Caffe's Makefile"),
    record=Recorded("hdf5 library name"),
    needs=programs.system_toolchain,
)


@fault.case(
    trigger=dict(name="hdf5", own_folder=False),
    fixes={"serial-names": dict(name="hdf5_serial"), "serial-folder": dict(own_folder=True)},
    needs=[programs.header("hdf5/serial/hdf5.h", "Debian's or Ubuntu's libhdf5-dev")],
    devices=["cpu"],
)
def plain_names(job, name, own_folder):
    folder = [f"-L/usr/lib/{job.target.machine}-linux-gnu/hdf5/serial"] if own_folder else []
    programs.hdf5_round_trip(
        job, "-I/usr/include/hdf5/serial", *folder, f"-l{name}_hl", f"-l{name}"
    )


@fault.case(
    trigger=dict(name="hdf5_serial"),
    fixes={"installed-names": dict(name="hdf5")},
    needs=[programs.header("hdf5.h", "HDF5 from conda-forge, Red Hat or source")],
    devices=["cpu"],
)
def debians_names(job, name):
    """A Makefile that was mended for Debian, on another system."""
    programs.hdf5_round_trip(job, f"-I{programs.headers(job.target)}", f"-l{name}_hl", f"-l{name}")
