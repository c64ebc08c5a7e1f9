import json
import zlib

import numpy as np
import pytest
from PIL import Image

from panosite.core.dataset import read_dataset
from panosite.training.importing.convert import import_labels


class Export:
    """Builds the files that a labelling tool would write, and imports them."""

    def __init__(self, folder):
        self.folder, self.out = folder / "my éxport", folder / "out"

    def file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    def picture(self, name, size=(40, 30), seed=None, **options):
        rng = np.random.default_rng(zlib.crc32(name.encode()) if seed is None else seed)
        path = self.file(name, "")
        Image.fromarray(rng.integers(0, 256, (size[1], size[0], 3), np.uint8)).save(path, **options)
        return path

    def coco(self, name, images, categories=("door",), size=(40, 30)):
        """`images` maps each file name to its annotations, which are of the first category by default."""
        listed = [c if isinstance(c, dict) else {"id": k, "name": c} for k, c in enumerate(categories, 1)]
        records = [
            {"id": k, "file_name": n, "width": size[0], "height": size[1]} for k, n in enumerate(images)
        ]
        annotations = [
            {"id": 100 * k + n, "image_id": k, "category_id": 1, **annotation}
            for k, found in enumerate(images.values())
            for n, annotation in enumerate(found)
        ]
        return self.file(name, {"categories": listed, "images": records, "annotations": annotations})

    @staticmethod
    def box(left=2, top=3, width=10, height=5, **more):
        right, bottom = left + width, top + height
        return {"segmentation": [[left, top, right, top, right, bottom, left, bottom]], **more}

    def run(self, source=None, **options):
        self.report = str(import_labels(source or self.folder, self.out, **options))
        self.dataset = read_dataset(self.out)
        self.pictures = {p.file_name.removeprefix("images/"): p for p in self.dataset.pictures}
        return {name: [(i.class_name, i.mask.box) for i in p.instances] for name, p in self.pictures.items()}


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path)
