"""Write `inventory.csv` and `index.html` in one pass over the finished pictures."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core.dataset import Picture
from ...core.pages import css_class_colour, write_page
from .drawings import Plan, timeline_of
from .inventory import Inventory, leg_of, write_csv
from .pictures import GRID, MOST_CROPS, embed, frame_record

INVENTORY = "inventory.csv"
PAGE = "index.html"
_TEMPLATE = Path(__file__).parent / "templates" / "report.html"


def write_report(
    folder: Path | str,
    classes: Sequence[str],
    pictures: Iterable[Picture],
    title: str,
    notes: Sequence[str] = (),
) -> Counter[str]:
    """Returns the objects of each class. The pictures lie in `folder`, and each walk's come in order."""
    folder, inventory, names = Path(folder), Inventory(), []
    plans: dict[tuple[str | None, int], Plan] = {}
    times: dict[str | None, list[float]] = defaultdict(list)
    # The outlines wait on disk, so that memory does not grow with the footage.
    with tempfile.TemporaryFile("w+", encoding="ascii", dir=folder) as records:
        for frame, picture in enumerate(pictures):
            names.append(picture.file_name)
            if picture.time is not None:
                times[picture.sequence].append(picture.time)
            record = frame_record(picture, inventory.add(frame, picture), _extend(plans, frame, picture))
            records.write(json.dumps(record) + "\n")
        write_csv(folder / INVENTORY, inventory.items)

        counts = Counter(dict.fromkeys(classes, 0))
        counts.update(item.class_name for item in inventory.items)
        order = {name: place for place, name in enumerate(counts)}
        items = sorted(inventory.items, key=lambda item: order[item.class_name])
        timed = defaultdict(list)
        for item in items:
            picture = item.best.picture
            if item.position and picture.pose:
                plans[picture.sequence, leg_of(picture)].items.append(item)
            if item.spells:
                timed[picture.sequence].append(item)
        crops, spares = embed(folder, names, items)
        records.seek(0)
        write_page(
            folder / PAGE,
            _TEMPLATE,
            name=title,
            notes=notes,
            counts=counts,
            items=items,
            unconfirmed=inventory.unconfirmed,
            frame_count=len(names),
            plans=list(plans.values()),
            timelines=[timeline_of(sequence, own, timed[sequence]) for sequence, own in times.items()],
            crops=crops,
            most_crops=MOST_CROPS,
            frames=map(json.loads, records),
            site={
                "grid": GRID,
                "spares": spares,
                "objects": {
                    i.number: [i.class_name, css_class_colour(i.class_name), i.best.frame] for i in items
                },
            },
        )
    return counts


def _extend(plans: dict[tuple[str | None, int], Plan], frame: int, picture: Picture) -> int | None:
    """Add the camera to the path of its leg. Returns that plan's place, if the camera has a pose."""
    if picture.pose is None:
        return None
    key = picture.sequence, leg_of(picture)
    plan = plans.setdefault(key, Plan(f"{picture.sequence}, leg {key[1]}"))
    plan.path.append(picture.pose.position[:2])
    plan.frames.append(frame)
    plan.dots.update(
        (round(20 * x) / 20, round(20 * y) / 20) for x, y in picture.extra.get("plan_points", ())
    )
    return list(plans).index(key)
