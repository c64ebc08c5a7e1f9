"""The model that ships, on the photograph that ships."""

from pathlib import Path

from panosite.core.classes import CLASSES
from panosite.core.dataset import read_dataset
from panosite.inference.detectors.card import STARTER, read_card
from panosite.inference.segment import segment


def test_the_starter_is_small_and_knows_the_nine_classes():
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 40e6
    assert tuple(read_card(STARTER).classes) == CLASSES


def test_it_finds_the_front_door_and_the_large_window_of_a_real_room(tmp_path):
    segment(Path(__file__).parents[2] / "docs" / "demo", tmp_path, backend="float32")
    [picture] = read_dataset(tmp_path).pictures

    def at(x, y):
        return {i.class_name for i in picture.instances if i.mask.bitmap()[y, x]}

    assert "door" in at(1065, 560) and at(1395, 510) == {"outer_window"}
    assert not at(750, 500) and not at(1024, 900)
