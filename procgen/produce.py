"""One scene from plan to files: render each shot, develop it, label it and write it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.dataset import Picture
from ..core.sphere import Lens, Pose
from .blender.imaging import write_picture
from .chance import Dice
from .develop import Developed, develop
from .grime import begrime
from .job import Job
from .labels import Target, label, targets_of
from .maps import depth_map, normal_map, plane_map
from .passes import Engine, Passes
from .plan import Plan
from .sampler import plan_scene
from .settings.schema import Settings


def produce_scene(job: Job, index: int, folder: Path, engine: Engine) -> list[Picture]:
    """Writes the scene's images under `folder`, and returns their records for the dataset."""
    plan, dice = plan_scene(job, index), Dice(job.seed, index)
    engine.load(plan)
    targets, pictures = targets_of(plan), []
    for number, shot in enumerate(plan.shots):
        passes, name = engine.render(shot.pose, job.lens), f"{plan.name}_{number:04d}"
        picture = write_shot(folder, name, passes, targets, shot.pose, job.lens, job.settings, dice, plan)
        pictures.append(replace(picture, sequence=plan.name, time=shot.time, scenario=plan.scenario))
    return pictures


def with_video(
    folder: Path, pictures: list[Picture], fps: float, encode: Callable[[Path, list[Path], float], None]
) -> list[Picture]:
    """Has `encode(video, frames, fps)` film a scene's pictures that are a walk, and names it in them.

    A walk with gaps gets no video, whose clock would disagree with the pictures' times.
    """
    frames = [picture for picture in pictures if picture.time is not None]
    if not frames or [frame.time for frame in frames] != [number / fps for number in range(len(frames))]:
        return pictures
    name = f"videos/{frames[0].sequence}.mp4"
    (folder / name).parent.mkdir()
    encode(folder / name, [folder / frame.file_name for frame in frames], fps)
    return [p if p.time is None else replace(p, extra={**p.extra, "video": name}) for p in pictures]


def photograph(name: str, passes: Passes, lens: Lens, settings: Settings, dice: Dice) -> Developed:
    colour = begrime(passes.colour, passes.distance, lens, settings.surfaces.grime.sample(dice("grime")))
    return develop(colour, lens, settings.effects, dice("camera character"), dice(f"frame {name}"))


def write_shot(
    folder: Path,
    name: str,
    passes: Passes,
    targets: Sequence[Target],
    pose: Pose,
    lens: Lens,
    settings: Settings,
    dice: Dice,
    plan: Plan | None = None,
) -> Picture:
    """Writes one render's image and the maps that the settings ask for. Planes need the `plan`."""
    developed = photograph(name, passes, lens, settings, dice)
    write_picture(folder / "images" / f"{name}.jpg", developed.pixels, developed.jpeg_quality)
    maps, extra = {}, dict[str, Any]()
    if settings.labels.depth:
        maps["depth"] = depth_map(passes)
    if settings.labels.normals and passes.normals is not None:
        maps["normals"] = normal_map(passes.normals)
    if settings.labels.planes and plan:
        maps["planes"], extra["plane_list"] = plane_map(passes, plan, pose, lens)
    for kind, pixels in maps.items():
        extra[kind] = f"maps/{name}.{kind}.png"
        write_picture(folder / extra[kind], pixels)
    instances = tuple(label(passes, targets, pose, lens, settings.labels))
    return Picture(
        f"images/{name}.jpg", lens.width, lens.height, lens.projection, instances, pose=pose, extra=extra
    )
