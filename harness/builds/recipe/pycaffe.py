"""What lets pycaffe's image helpers run with today's Python, NumPy and scikit-image.

Each edit gives the result that the line gave with the libraries of its day, and moves no line.
"""

import re
from collections.abc import Mapping

UNMENDED = ".unmended"  # the ending of each edited file's original, which cases still run

_EDITS = {
    "io.py": {
        # By position, since the keyword is as_grey until 0.15 and as_gray from 0.14.
        rb"(imread\(\w+, *)as_grey=": rb"\1",
        rb"\.tostring\(\)": rb".tobytes()",
        rb"np\.fromstring\(datum\.data,": rb"np.frombuffer(bytearray(datum.data),",
    },
    "classifier.py": {
        rb"len\(predictions\) / 10": rb"len(predictions) // 10",
        rb"(?<!; )input_ = input_\[:, crop\[0\]": rb"crop = crop.astype(int); \g<0>",
    },
    "detector.py": {
        rb"(box = np\.clip\(.*\]\))(?!\.astype)": rb"\1.astype(int)",
        rb"\b((?:pad_[xy]|crop_[hw]) = )(round\(.* scale_[hw]\))": rb"\1int(\2)",
    },
}
FILES = tuple(_EDITS)


def mended(files: Mapping[str, bytes], package: str = "") -> dict[str, bytes]:
    """The files to lay over `files`, in which the package's paths start with `package`."""
    changed: dict[str, bytes] = {}
    for name, edits in _EDITS.items():
        text = original = files.get(package + name, b"")
        for old, new in edits.items():
            text = re.sub(old, new, text)
        if text != original:
            changed |= {package + name: text, package + name + UNMENDED: original}
    return changed
