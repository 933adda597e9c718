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
    """Of the Boost.Python that goes with the toolchain's own Python 3."""
    name = "boost_" + own_python(target).replace(".", "")
    return name if programs.toolchain(target).find_library([name]) else None


def own_python(target):
    return (programs.headers(target).parent / "bin/python3").resolve().name


fault = Fault(
    id="boost-python-library-name",
    title="The linker does not find -lboost_python3",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6479"),
    record=Recorded("boost.python library name"),
    needs=[
        *programs.system_toolchain,
        Need("Boost.Python for Python 3", installed_name, "use --caffe source"),
    ],
)


@fault.case(
    trigger=dict(name="boost_python3"), fixes={"installed-name": dict(name=None)}, devices=["cpu"]
)
def example_name(job, name):
    python = own_python(job.target)
    job.require(programs.header(f"{python}/Python.h", "python3-dev"))
    libraries = [f"-l{name or installed_name(job.target)}", f"-l{python}"]
    programs.build(
        job, "main.cpp", SOURCE, f"-I{programs.headers(job.target) / python}", *libraries
    )
    programs.expect_output(job, "caught")
