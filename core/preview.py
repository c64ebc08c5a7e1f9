"""A contact sheet: a dataset's pictures with their labels drawn on, captions and a legend."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .classes import class_colour
from .dataset import Dataset, Instance, Picture, read_dataset
from .errors import UserError
from .files import atomic, claim_file
from .images import read_image
from .masks import Mask
from .overlay import draw_masks

MOST_PICTURES = 200
WIDTHS = range(400, 8001)
_MARGIN, _CAPTION, _LINE = 12, 24, 26
_PAPER, _INK, _FAINT = (24, 26, 30), (235, 237, 240), (150, 156, 166)
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_SYSTEM_FONTS = (
    "Arial Unicode.ttf",  # macOS
    *("arial.ttf", "msyh.ttc", "malgun.ttf"),  # Windows
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc"),  # Linux
)
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def preview(
    dataset: Path | str, out: Path | str, count: int = 16, width: int = 1600, overwrite: bool = False
) -> list[Picture]:
    """Write a sheet `width` pixels wide of up to `count` pictures, and return those that it shows."""
    out = Path(out)
    if out.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{out} is not the name of a picture. End it in one of {', '.join(_SUFFIXES)}.")
    if not 1 <= count <= MOST_PICTURES or width not in WIDTHS:
        raise UserError(f"Ask for 1 to {MOST_PICTURES} images, {WIDTHS[0]} to {WIDTHS[-1]} pixels wide.")
    opened = read_dataset(dataset)
    if not opened.pictures:
        raise UserError(f"{dataset} lists no images, so there is nothing to show.")
    claim_file(out, overwrite)
    shown = pick_pictures(opened.pictures, count)
    sheet = contact_sheet(opened, shown, width)
    with atomic(out) as scratch:
        sheet.save(scratch, quality=88)
    return shown


def pick_pictures(pictures: Sequence[Picture], count: int) -> list[Picture]:
    """Each scenario in turn, or each sequence where there are none, spread evenly within it."""
    groups = defaultdict(list)
    for picture in pictures:
        groups[picture.scenario or picture.sequence].append(picture)
    members = list(groups.values())
    if len(members) > count:
        members = [members[k * len(members) // count] for k in range(count)]
    turns = sorted((turn, k) for k, group in enumerate(members) for turn in range(min(len(group), count)))
    picked = []
    for k, quota in Counter(k for _, k in turns[:count]).items():
        group = members[k]
        for stretch in np.array_split(np.arange(len(group)), quota):
            picked.append(max((group[place] for place in stretch), key=_variety))
    return picked


def _variety(picture: Picture) -> int:
    """A floor or a ceiling says nothing about the labels, so pictures with more classes are preferred."""
    return len({instance.class_name for instance in picture.instances})


def contact_sheet(dataset: Dataset, pictures: Sequence[Picture], width: int = 1600) -> Image.Image:
    """The pictures in justified rows, under a legend that counts the whole dataset."""
    counts = Counter(instance.class_name for picture in dataset.pictures for instance in picture.instances)
    legend, top = _legend_places(dataset.classes, counts, width)
    boxes = _layout([picture.width / picture.height for picture in pictures], width, top)
    sheet = Image.new("RGB", (width, boxes[-1][1] + boxes[-1][3] + _CAPTION + _MARGIN // 2), _PAPER)
    draw = ImageDraw.Draw(sheet)
    title = f"{len(pictures)} of {len(dataset.pictures):,} images, {counts.total():,} instances in all"
    draw.text((_MARGIN, _MARGIN), title, _INK, _font(18, title))
    for name, text, x, y in legend:
        draw.rounded_rectangle((x, y + 2, x + 14, y + 16), 3, class_colour(name))
        draw.text((x + 20, y), text, _INK if counts[name] else _FAINT, _font(14, text))
    for picture, (x, y, across, down) in zip(pictures, boxes, strict=True):
        sheet.paste(labelled_tile(_pixels(dataset, picture), picture.instances, across, down), (x, y))
        name = picture.file_name.removeprefix("images/")
        heading = _shortened(picture.scenario or "", across)
        indent = _font(13, heading).getlength(heading + "  ") if heading else 0
        draw.text((x, y + down + 4), heading, _INK, _font(13, heading))
        draw.text((x + indent, y + down + 4), _shortened(name, across - indent), _FAINT, _font(13, name))
    return sheet


def labelled_tile(image: np.ndarray, instances: Sequence[Instance], width: int, height: int) -> Image.Image:
    """A uint8 RGB image at another size, with its masks and their names drawn at that size."""
    small = Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS, reducing_gap=2)
    shrunk = [replace(instance, mask=instance.mask.resized(height, width)) for instance in instances]
    tile = Image.fromarray(draw_masks(np.asarray(small), shrunk))
    draw = ImageDraw.Draw(tile)
    taken: list[tuple[float, float, float, float]] = []
    for instance in sorted((i for i in shrunk if i.mask.area), key=lambda i: -i.mask.area):
        text = instance.class_name
        if instance.score is not None:
            # The class stands between the two numbers, which at this size would read as one.
            text = f"{f'#{instance.track_id} ' if instance.track_id else ''}{text} {instance.score:.2f}"
        across, down = _font(11, text).getlength(text) + 6, 14
        x, y = _anchor(instance.mask)
        left, top = max(0, min(x - across / 2, width - across)), max(0, min(y - down, height - down))
        if not any(left < b[2] and b[0] < left + across and top < b[3] and b[1] < top + down for b in taken):
            taken.append((left, top, left + across, top + down))
            colour = class_colour(instance.class_name)
            draw.rounded_rectangle(taken[-1], 3, colour)
            light = np.dot(colour, (0.3, 0.59, 0.11)) > 125
            draw.text((left + 3, top), text, "black" if light else "white", _font(11, text))
    return tile


def _pixels(dataset: Dataset, picture: Picture) -> np.ndarray:
    image = read_image(dataset.path(picture))
    if picture.instances and image.shape[:2] != (picture.height, picture.width):
        raise UserError(
            f"{dataset.path(picture)} is {image.shape[1]}×{image.shape[0]}, but its masks are "
            f"{picture.width}×{picture.height}. Put back the image that was labelled."
        )
    return image


def _anchor(mask: Mask) -> tuple[int, int]:
    """A point on the object, even one in two pieces: the top of its median column."""
    window, top, left = mask.window()
    filled = window.sum(axis=0).cumsum()
    column = int(filled.searchsorted(filled[-1] / 2))
    return left + column, top + int(window[:, column].argmax())


def _layout(aspects: list[float], width: int, top: int) -> list[tuple[int, int, int, int]]:
    """Left, top, width and height of each tile. Full rows fill the width, and no tile is distorted."""
    row_aspect = float(np.clip(np.ceil(np.sqrt(sum(aspects))), 2, max(2, width // 260)))
    rows: list[list[float]] = [[]]
    for aspect in aspects:
        if rows[-1] and sum(rows[-1]) + aspect / 2 > row_aspect:
            rows.append([])
        rows[-1].append(aspect)
    boxes, height = [], width / row_aspect
    for row in rows:
        filling = max(width - _MARGIN * (len(row) + 1), len(row)) / sum(row)
        height = min(filling, height if row is rows[-1] else width)
        left = _MARGIN
        for aspect in row:
            boxes.append((left, top, max(1, int(aspect * height)), max(1, int(height))))
            left += boxes[-1][2] + _MARGIN
        top += boxes[-1][3] + _CAPTION + _MARGIN // 2
    return boxes


def _legend_places(
    classes: Sequence[str], counts: Counter[str], width: int
) -> tuple[list[tuple[str, str, int, int]], int]:
    """Each class with its text and place, and the y at which the legend ends."""
    places, x, y = [], _MARGIN, _MARGIN + _LINE + 4
    for name in classes:
        text = f"{name}  {counts[name]:,}"
        across = round(_font(14, text).getlength(text)) + 42
        if x > _MARGIN and x + across > width:
            x, y = _MARGIN, y + _LINE
        places.append((name, text, x, y))
        x += across
    return places, y + _LINE + 4


def _shortened(text: str, room: float) -> str:
    length = _font(13, text).getlength(text)
    return text if length <= room else text[: max(0, int(len(text) * room / max(length, 1)) - 3)] + "..."


def _font(size: int, text: str) -> Font:
    """Pillow's own font is the same on every machine, but has no accents and no other scripts."""
    if text.isascii():
        return _default_font(size)
    fonts = _system_fonts(size) or [_default_font(size)]
    return min(fonts, key=lambda font: sum(_lacks(font, letter) for letter in set(text)))


_default_font = cache(ImageFont.load_default)


@cache
def _system_fonts(size: int) -> list[Font]:
    fonts = []
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
    return fonts


@lru_cache(maxsize=4096)
def _lacks(font: Font, letter: str) -> bool:
    """Pillow cannot be asked. But a font draws every letter that it lacks as it draws a non-character."""
    return _glyph(font, letter) == _glyph(font, "\uffff")


def _glyph(font: Font, letter: str) -> Image.Image:
    glyph = Image.new("L", (32, 32))
    ImageDraw.Draw(glyph).text((0, 0), letter, 255, font)
    return glyph
