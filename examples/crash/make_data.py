"""Writes 60 small images in three classes, and train.txt, which has one wrong label."""

from pathlib import Path

import cv2
import numpy as np

random = np.random.RandomState(0)
Path("images").mkdir(exist_ok=True)
with open("train.txt", "w") as listing:
    for number in range(60):
        label = number % 3
        image = random.randint(0, 100, (32, 32, 3), np.uint8)
        image[..., label] += 150
        cv2.imwrite(f"images/{number}.png", image)
        print(f"images/{number}.png", 3 if number == 47 else label, file=listing)
