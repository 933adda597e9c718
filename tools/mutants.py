"""Chooses small changes to Caffe's source mechanically: one operator or constant each."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

FILES = (
    "src/caffe/layers/*.c*",
    "src/caffe/solvers/*.c*",
    "src/caffe/net.cpp",
    "src/caffe/util/im2col.c*",
    "python/caffe/pycaffe.py",
    "python/caffe/io.py",
    "python/caffe/net_spec.py",
)
SWAPS = {
    " + ": " - ",
    " - ": " + ",
    " * ": " / ",
    " / ": " * ",
    " += ": " = ",
    " -= ": " += ",
    " *= ": " += ",
    " < ": " <= ",
    " > ": " <= ",
    " <= ": " < ",
    " >= ": " > ",
    " == ": " != ",
    " != ": " == ",
    " && ": " || ",
    " || ": " && ",
    " and ": " or ",
    " is not ": " is ",
    "Dtype(0)": "Dtype(1)",
    "Dtype(1)": "Dtype(0)",
    "(Dtype)0.": "(Dtype)1.",
    "(Dtype)1.": "(Dtype)0.",
}
# Comments, text, and statements that only log or refuse.
_NOT_ARITHMETIC = {
    False: r'//[^\n]*|/\*.*?\*/|^#[^\n]*|\bD?(?:CHECK|LOG)\w*\((?:"[^"\n]*"|[^;])*;|"[^"\n]*"',
    True: r'""".*?"""|#[^\n]*|\'[^\'\n]*\'|"[^"\n]*"',
}


@dataclass(frozen=True)
class Mutant:
    file: str
    start: int
    old: str

    def text(self, tree: Path) -> str:
        text = (tree / self.file).read_text()
        return text[: self.start] + SWAPS[self.old] + text[self.start + len(self.old) :]

    def describe(self, tree: Path) -> str:
        number = (tree / self.file).read_text().count("\n", 0, self.start)
        line = self.text(tree).splitlines()[number].strip()
        return (
            f"{self.file}:{number + 1}: {self.old.strip()} became {SWAPS[self.old].strip()}: {line}"
        )


def shuffled_mutants(tree: Path, seed: int) -> list[Mutant]:
    """Every place is as likely as any other. cuDNN's files are not compiled, and so have none."""
    mutants = []
    for path in sorted(path for pattern in FILES for path in tree.glob(pattern)):
        blanking = re.compile(_NOT_ARITHMETIC[path.suffix == ".py"], re.DOTALL | re.MULTILINE)
        code = blanking.sub(lambda found: "\0" * len(found[0]), path.read_text())
        for found in re.finditer("|".join(map(re.escape, SWAPS)), code):
            mutants.append(Mutant(str(path.relative_to(tree)), found.start(), found[0]))
    mutants = [mutant for mutant in mutants if "cudnn" not in mutant.file]
    random.Random(seed).shuffle(mutants)
    return mutants
