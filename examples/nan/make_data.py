"""Writes 2,000 rows to train.h5. One measurement is missing, and was stored as 0."""

from pathlib import Path

import h5py
import numpy as np

sizes = np.random.RandomState(0).uniform(0.5, 2, (2000, 4)).astype("f")
price = np.log(sizes).sum(axis=1, keepdims=True)
sizes[1234, 2] = 0
with h5py.File("train.h5", "w") as file:
    file["sizes"], file["price"] = sizes, price
Path("train.txt").write_text("train.h5\n")
