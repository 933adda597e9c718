"""HDF5's macros pass the headers' version to the library, which aborts if it is not its own."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

OTHER = programs.other_version("hdf5 1.10.5 nompi*", "H5public.h")

fault = Fault(
    id="hdf5-headers-differ-from-library",
    title="Caffe is compiled with one HDF5 and loads another",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/1959"),
    record=Recorded("hdf5 versions"),
    needs=[
        Need(
            "a conda environment that has HDF5",
            lambda target: OTHER.suits(target.python),
            "use --caffe conda",
        ),
        programs.not_emulated,
        programs.compiler,
    ],
)


@fault.case(trigger=dict(own=False), fixes={"one-hdf5": dict(own=True)}, devices=["cpu"])
def conda_library(job, own):
    home = programs.prefix(job.target) if own else job.download(OTHER)
    libraries = [*programs.own_libraries(job.target), "-lhdf5_hl", "-lhdf5"]
    programs.hdf5_round_trip(job, f"-I{home}/include", *libraries)
