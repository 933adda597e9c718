"""Tiny C and C++ programs, for the faults of compiling, linking and loading."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy knows the package by its folder's name
    from harness import Job, Need, Sign
    from harness.catalogue.prefetch import Download, conda_package
    from harness.observed.installation import BuildTrouble
    from harness.targets.compiling import toolchain
    from harness.targets.target import Target
else:
    from caffe_faults import Job, Need, Sign
    from caffe_faults.catalogue.prefetch import Download, conda_package
    from caffe_faults.observed.installation import BuildTrouble
    from caffe_faults.targets.compiling import toolchain


def headers(target: "Target") -> Path:
    """Where its toolchain keeps those of libraries."""
    return Path(toolchain(target).prefix or "/usr", "include")


def _is_compiled_here(target: "Target") -> bool:
    homes = toolchain(target).prefix or ("/usr/lib", "/lib")
    glog = [path for path in target.libraries if path.name.startswith("libglog")]
    return any(str(path).startswith(homes) for path in glog)


compiler = Need(
    "g++",
    lambda target: shutil.which(toolchain(target).compiler),
    "install it, or set CAFFE_FAULTS_TOOLCHAIN=conda-forge",
)
protoc = Need(
    "protoc", lambda target: shutil.which(toolchain(target).protoc), "install protobuf-compiler"
)
not_emulated = Need(
    "a build with nothing emulated",
    lambda target: target.gpu.evidence != "emulated-gpu",
    "use --caffe source",
)
# Of any other Caffe, this machine's compiler and libraries say nothing.
system_toolchain = [
    not_emulated,
    Need("a Caffe compiled with this machine's libraries", _is_compiled_here, "use --caffe source"),
    compiler,
]


def header(path: str, package: str) -> Need:
    return Need(path, lambda target: (headers(target) / path).exists(), f"install {package}")


def other_version(spec: str, of_header: str) -> Download:
    """A package from conda-forge, for an interpreter that has another version of it beside it."""

    def suits(python: Path) -> bool:
        home = python.parents[1]
        return (home / "conda-meta").exists() and (home / "include" / of_header).exists()

    return conda_package(spec, suits)


def sign(kind: str, library: str | None = None) -> Sign:
    """Claims the causes of this kind in the table of errors, for one library or for any."""
    return Sign(BuildTrouble, lambda seen: seen.kind == kind and library in (None, seen.library))


def prefix(target: "Target") -> Path:
    """The folder above the interpreter's bin. A conda environment has its own libraries there."""
    return target.python.parent.parent


def defined(header: Path, macro: str) -> int:
    """The number that a header gives a macro, or 0."""
    found = re.search(rf"#\s*define {macro}\s+(\d+)", header.read_text(errors="replace"))
    return int(found[1]) if found else 0


def own_libraries(target: "Target") -> list[str]:
    """Flags with which a program links and loads those beside the interpreter."""
    return [f"-L{prefix(target)}/lib", "-Xlinker", "-rpath", "-Xlinker", f"{prefix(target)}/lib"]


def build(job: Job, name: str, source: str, *flags: str, finds_headers: bool = True) -> None:
    """Compiles and links `name`, as C if it ends in .c. The program is ./main."""
    job.write(name, textwrap.dedent(source).lstrip("\n"))
    tools = toolchain(job.target)
    driver = tools.program("gcc") if name.endswith(".c") else tools.compiler
    usual = [f"-isystem{headers(job.target)}"] if tools.prefix and finds_headers else []
    job.program(
        driver, name, "-o", "main", *flags, *usual, *tools.search_flags, env={"LC_ALL": "C"}
    )


def expect_output(job: Job, expected: object) -> None:
    printed = job.program("./main").log.strip()
    job.expect(printed == str(expected), f"it printed {printed!r}, and not {expected}")


def has_serial_hdf5(target: "Target") -> bool:
    """As Debian and Ubuntu name and place it."""
    return (headers(target) / "hdf5/serial/hdf5.h").exists()


def hdf5_round_trip(job: Job, *flags: str) -> None:
    """Writes and reads a data set with the calls that Caffe uses. `flags` must find its headers."""
    source = """
        #include <stdio.h>
        #include <hdf5.h>
        #include <hdf5_hl.h>

        int main(void) {
          const hsize_t count = 3;
          int written[] = {2, 3, 7}, read[3] = {0};
          hid_t file = H5Fcreate("three.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
          H5LTmake_dataset_int(file, "data", 1, &count, written);
          H5LTread_dataset_int(file, "data", read);
          printf("%d\\n", read[0] * read[1] * read[2]);
          return H5Fclose(file);
        }
    """
    build(job, "main.c", source, *flags, finds_headers=False)
    expect_output(job, 42)


def varint(job: Job, *flags: str, statement: str = "") -> None:
    """Decodes 300 with protobuf's CodedInputStream, `input`, after the statement."""
    source = f"""
        #include <cstdio>
        #include <google/protobuf/io/coded_stream.h>

        int main() {{
          const unsigned char bytes[] = {{0xac, 0x02}};
          google::protobuf::io::CodedInputStream input(bytes, 2);
          {statement}
          unsigned value = 0;
          input.ReadVarint32(&value);
          std::printf("%u\\n", value);
        }}
    """
    build(job, "main.cpp", source, *flags, "-lprotobuf")
    expect_output(job, 300)


def grey_picture(job: Job, flag: str, *libraries: str) -> None:
    """Decodes an image of 3x2 pixels, as three channels if the flag asks for colour."""
    job.write("grey.pgm", "P2 3 2 255 1 2 3 4 5 6\n")
    source = f"""
        #include <cstdio>
        #include <opencv2/imgcodecs.hpp>

        int main() {{
          cv::Mat picture = cv::imread("grey.pgm", {flag});
          std::printf("%d %d %d\\n", picture.rows, picture.cols, picture.channels());
        }}
    """
    build(job, "main.cpp", source, f"-I{headers(job.target)}/opencv4", *libraries)
    expect_output(job, "2 3 3")
