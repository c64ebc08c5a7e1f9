"""The choices that `segment` offers. Nothing heavy is imported here, so that `--help` is quick."""

from typing import Literal

Layout = Literal["fast", "thorough", "cube", "cubes", "panorama"]
Stitch = Literal["overlap", "published"]

THRESHOLD = 0.4
