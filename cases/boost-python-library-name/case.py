"""Makefile.config.example suggests boost_python3, a name that Boost has not used since 1.67."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <boost/python/errors.hpp>

    int main() {
      try {
        boost::python::throw_error_already_set();
      } catch (const boost::python::error_already_set&) {
        std::puts("caught");
      }
    }
"""


def installed_name(target):
    """Of the system's Boost.Python that pycaffe loads."""
    system = (path for path in target.libraries if str(path).startswith("/usr/lib"))
    names = (path.name.partition(".so")[0] for path in system)
    return next((name[3:] for name in names if name.startswith("libboost_python3")), None)


fault = Fault(
    id="boost-python-library-name",
    title="The linker does not find -lboost_python3",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6479"),
    record=Recorded("boost.python library name"),
    needs=[
        *programs.system_toolchain,
        Need("the system's Boost.Python for Python 3", installed_name, "use --caffe source"),
    ],
)


@fault.case(
    trigger=dict(name="boost_python3"), fixes={"installed-name": dict(name=None)}, devices=["cpu"]
)
def example_name(job, name):
    python = "python" + job.target.python_version.rpartition(".")[0]
    job.require(programs.system_header(f"{python}/Python.h", "python3-dev"))
    libraries = [f"-l{name or installed_name(job.target)}", f"-l{python}"]
    programs.build(job, "main.cpp", SOURCE, f"-I/usr/include/{python}", *libraries)
    programs.expect_output(job, "caught")
