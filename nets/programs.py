"""Tiny C and C++ programs, for the faults of compiling, linking and loading."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # mypy knows the package by its folder's name
    from harness import Job, Need, Sign
    from harness.observed.installation import BuildTrouble
    from harness.targets.target import Target
else:
    from caffe_faults import Job, Need, Sign
    from caffe_faults.observed.installation import BuildTrouble

SYSTEM_HEADERS = Path("/usr/include")


def _is_compiled_here(target: "Target") -> bool:
    glog = [path for path in target.libraries if path.name.startswith("libglog")]
    from_system = any(str(path).startswith(("/usr/lib", "/lib")) for path in glog)
    return from_system and target.gpu.evidence != "emulated-gpu"


compiler = Need("g++", lambda _: shutil.which("g++"), "install it")
protoc = Need("protoc", lambda _: shutil.which("protoc"), "install protobuf-compiler")
# Of any other Caffe, the system's compiler and libraries say nothing.
system_toolchain = [
    Need(
        "a Caffe compiled against the system's libraries, with nothing emulated",
        _is_compiled_here,
        "use --caffe source",
    ),
    compiler,
]


def system_header(path: str, package: str) -> Need:
    return Need(
        f"{SYSTEM_HEADERS}/{path}", lambda _: (SYSTEM_HEADERS / path).exists(), f"install {package}"
    )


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


def build(job: Job, name: str, source: str, *flags: str) -> None:
    """Compiles and links `name`, as C if it ends in .c. The program is ./main."""
    job.write(name, textwrap.dedent(source).lstrip("\n"))
    driver = "gcc" if name.endswith(".c") else "g++"
    job.program(driver, name, "-o", "main", *flags, env={"LC_ALL": "C"})


def expect_output(job: Job, expected: object) -> None:
    printed = job.program("./main").log.strip()
    job.expect(printed == str(expected), f"it printed {printed!r}, and not {expected}")


def hdf5_round_trip(job: Job, *flags: str) -> None:
    """Writes and reads a data set with the calls that Caffe uses."""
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
    build(job, "main.c", source, *flags)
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
    build(job, "main.cpp", source, f"-I{SYSTEM_HEADERS}/opencv4", *libraries)
    expect_output(job, "2 3 3")
