import cv2
import numpy as np
import pytest
from paint_sam import PaintSam

from panosite.core.dataset import Instance
from panosite.core.masks import Mask
from panosite.core.sphere import Lens
from panosite.inference.sam.choices import AGREEMENT
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.refine import refine

PANORAMA = Lens.panorama(512)


def box(left, top, right, bottom):
    mask = np.zeros((512, 1024), bool)
    mask[top:bottom, np.arange(left, right) % 1024] = True
    return mask


def picture(*things):
    pixels = np.full((512, 1024, 3), 180, np.uint8)
    for k, thing in enumerate(things):
        pixels[thing] = 120 - 50 * k, 60, 20 + 90 * k
    return pixels


def coarse(mask):
    """As a detector gives it: with round corners, and a little to one side."""
    return np.roll(
        cv2.GaussianBlur(np.tile(mask, 3).astype(np.float32), (0, 0), 5)[:, 1024:2048] > 0.5, 2, axis=1
    )


def found(mask):
    return Instance("door", Mask.of(mask), track_id=4, score=0.8, extra={"note": 1})


def iou(instance, mask):
    return (instance.mask.bitmap() & mask).sum() / (instance.mask.bitmap() | mask).sum()


@pytest.mark.parametrize(
    ("door", "lens"),
    [
        (box(300, 200, 350, 320), PANORAMA),
        (box(-20, 200, 30, 320), PANORAMA),
        (box(20, 200, 70, 320), Lens("perspective", 1024, 512)),
    ],
    ids=["panorama", "across the edge", "photograph"],
)
def test_a_coarse_mask_is_sharpened_and_all_else_kept(door, lens):
    before = found(coarse(door))
    (after,) = refine(PaintSam(), picture(door), lens, [before])
    assert iou(before, door) < 0.92 and iou(after, door) > 0.96
    assert (after.class_name, after.track_id, after.score, after.extra["note"]) == ("door", 4, 0.8, 1)


def test_the_original_stays_where_sam_takes_the_whole_wall():
    before = found(box(300, 200, 350, 320))
    (after,) = refine(PaintSam(), picture(), PANORAMA, [before])
    assert after.mask == before.mask and after.extra[AGREEMENT] < 0.5


def test_a_part_that_sam_leaves_out_stays():
    door, panel = box(300, 200, 350, 320), box(300, 300, 350, 320)
    (after,) = refine(PaintSam(), picture(door, panel), PANORAMA, [found(coarse(door))])
    assert after.mask.bitmap()[panel].mean() > 0.8


def test_neighbours_share_a_close_up_and_keep_their_order():
    doors = box(700, 220, 740, 300), box(300, 200, 350, 320), box(355, 220, 370, 300)
    sam = PaintSam()
    after = refine(sam, picture(*doors), PANORAMA, [found(door) for door in doors])
    assert len(sam.views) == 2
    assert all(iou(instance, door) > 0.9 for instance, door in zip(after, doors, strict=True))


@pytest.mark.parametrize(
    "mask",
    [box(0, 0, 0, 0), box(5, 5, 6, 6), box(0, 200, 1024, 300), box(0, 0, 1024, 512)],
    ids=["empty", "one pixel", "all round", "everything"],
)
def test_a_mask_that_no_close_up_suits_stays(mask):
    assert refine(PaintSam(), picture(), PANORAMA, [found(mask)])[0].mask == Mask.of(mask)


def test_sam_itself_sharpens_a_door_and_leaves_a_window_its_opening():
    door, window, opening = box(300, 200, 350, 320), box(600, 200, 680, 280), box(608, 208, 672, 272)
    pixels = picture(door, window)
    pixels[opening] = 180
    before = found(coarse(door)), found(coarse(window))
    after = refine(load_sam(), pixels, PANORAMA, before)
    assert iou(after[0], door) > iou(before[0], door) + 0.03
    assert iou(after[1], window) > iou(before[1], window) and after[1].mask.bitmap()[opening].all()
