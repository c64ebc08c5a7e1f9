"""A SAM for exact cases, whose mask is the patch of one colour under the prompt."""

import cv2
import numpy as np
import torch

from panosite.inference.sam.model import Guesses


class PaintSam:
    """`sure` gives a colour's predicted IoU. `views` and `labels` record what it was shown and asked."""

    device, dtype = torch.device("cpu"), torch.float32

    def __init__(self, sure=lambda colour: 0.99, cells=None):
        self.sure, self.cells, self.views, self.labels = sure, cells, [], []

    def encode(self, pixels, side=1024):
        self.views.append(pixels)
        self.labels.append([])
        size = (self.cells, self.cells) if self.cells else (side // 4, side // 4)
        return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)

    def at_points(self, view, points, positive=None, bar=None):
        self.labels[-1] += [True] * len(points) if positive is None else positive.tolist()
        logits, quality = [], []
        for x, y in (points * len(view)).astype(int).tolist():
            patch = np.zeros((len(view) + 2,) * 2, np.uint8)
            cv2.floodFill(
                view,
                patch,
                (x, y),
                0,
                (20,) * 3,
                (20,) * 3,
                4 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE,
            )
            logits.append(patch[None, 1:-1, 1:-1] * np.float32(200) - 100)
            quality.append([self.sure(tuple(view[y, x].tolist()))])
        return Guesses(torch.tensor(np.array(logits)), torch.tensor(quality))

    def in_boxes(self, view, boxes):
        return self.at_points(view, boxes.reshape(-1, 2, 2).mean(axis=1))
