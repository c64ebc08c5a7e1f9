"""What the background Blender does: a test render, the export of the artist's scene, or a batch."""

import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..core.classes import CLASSES
from ..core.dataset import write_dataset
from ..core.errors import UserError
from ..core.files import claim_folder
from ..core.overlay import draw_masks
from ..core.sphere import Lens, Pose
from ..procgen.blender.engine import CyclesEngine
from ..procgen.blender.imaging import write_picture
from ..procgen.blender.video import encode_video
from ..procgen.identity import identity_of
from ..procgen.job import Job
from ..procgen.labels import label
from ..procgen.passes import Passes
from ..procgen.produce import photograph, produce_scene, with_video, write_shot
from ..procgen.sampler import check_job
from ..procgen.settings.files import settings_from_dict
from ..procgen.store import Store, open_store
from .reports import explain
from .stage import Stage
from .tasks import ORDER, PICTURE, SCENE, STATUS, Status

SCENES_PER_PROCESS = 250  # Blender grows, so the panel starts another.
HOPELESS = 5  # more failed scenes than finished ones


class _Cancelled(Exception):
    pass


class _Engine(CyclesEngine):
    """Stops before the next picture once standard input is closed."""

    def __init__(self, quality: str) -> None:
        super().__init__(quality)
        self._listener = threading.Thread(target=os.read, args=(0, 1), daemon=True)
        self._listener.start()

    def render(self, pose: Pose, lens: Lens) -> Passes:
        if not self._listener.is_alive():
            raise _Cancelled
        return super().render(pose, lens)


class _Work:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.status = scratch, Status()
        self.order: dict[str, Any] = json.loads((scratch / ORDER).read_bytes())
        self.job = Job(**self.order["job"] | {"settings": settings_from_dict(self.order["job"]["settings"])})
        self.engine = _Engine(self.job.quality)

    def say(self, **news: Any) -> None:
        self.status = replace(self.status, **news)
        (self.scratch / STATUS).write_text(json.dumps(asdict(self.status)), "ascii")

    def run(self) -> None:
        try:
            getattr(self, self.order["kind"])()
        except _Cancelled:
            self.say(outcome="cancelled", message="Cancelled.")
        except Exception as error:
            self.say(outcome="failed", message=explain(error))

    def test(self) -> None:
        stage = self._stage()
        view = next((view for view in stage.views if view.camera == self.order["camera"]), stage.views[0])
        passes, settings, dice = stage.render(view), self.job.settings, stage.dice
        pixels = photograph(view.name, passes, view.lens, settings, dice).pixels
        instances = list(label(passes, stage.targets, view.shot.pose, view.lens, settings.labels))
        write_picture(self.scratch / PICTURE, draw_masks(pixels, instances))
        names = [instance.class_name for instance in instances]
        seen = ", ".join(f"{names.count(name)} {name}" for name in CLASSES if name in names)
        self.say(outcome="finished", message=f"{view.camera} shows {seen or 'nothing to label'}.")

    def export(self) -> None:
        """Nothing reaches the folder until every picture is done."""
        stage, folder, pictures = self._stage(), Path(self.order["folder"]), []
        plan, settings = stage.plan, self.job.settings
        draft = self.scratch / "dataset"
        for view in stage.views:
            self.say(done=len(pictures), total=len(stage.views))
            passes, pose = stage.render(view), view.shot.pose
            picture = write_shot(
                draft, view.name, passes, stage.targets, pose, view.lens, settings, stage.dice, plan
            )
            pictures.append(
                replace(picture, sequence=plan.name, time=view.shot.time, scenario=plan.scenario or None)
            )
        if self.job.view == "walk":
            pictures = with_video(draft, pictures, settings.walk.fps, encode_video)
        counts = write_dataset(draft, CLASSES, pictures, "blender")
        claim_folder(folder)
        for entry in sorted(draft.iterdir(), key=Path.is_file):
            shutil.move(entry, folder)
        message = f"{folder} holds {_many(len(pictures), 'image')} with {_many(counts.total(), 'label')}."
        self.say(outcome="finished", done=len(pictures), message=message)

    def batch(self) -> None:
        folder, scenes = Path(self.order["folder"]), self.order["scenes"]
        check_job(self.job)
        with open_store(folder, identity_of(self.job), scenes) as store:
            missing, failures, outcome = store.missing(range(scenes)), [], "finished"
            self.say(done=scenes - len(missing), total=scenes)
            try:
                for index in missing:
                    if self.status.rendered == SCENES_PER_PROCESS:
                        return
                    failures += self._add_scene(store, index)
                    if len(failures) >= HOPELESS + self.status.rendered:
                        break
            except _Cancelled:
                outcome = "cancelled"
            finally:
                tally = store.merge()
        message = f"{folder} holds {_many(tally.pictures, 'image')} of {_many(tally.scenes, 'scene')}."
        if failures:
            outcome, message = "failed", f"{_many(len(failures), 'scene')} failed. {failures[0]} {message}"
        elif outcome == "cancelled":
            message = f"Cancelled. {message} Render into it again to go on."
        self.say(outcome=outcome, message=message)

    def _add_scene(self, store: Store, index: int) -> list[str]:
        """Returns why it failed, if it did."""
        try:
            with store.staging() as folder:
                pictures = produce_scene(self.job, index, folder, self.engine)
                pictures = with_video(folder, pictures, self.job.settings.walk.fps, encode_video)
                store.commit(index, folder, pictures)
        except UserError as error:
            return [f"Scene {index}: {error}"]
        self.say(done=self.status.done + 1, rendered=self.status.rendered + 1)
        return []

    def _stage(self) -> Stage:
        about = (self.order[key] for key in ("scene", "layer", "own_world"))
        return Stage(self.engine, self.scratch / SCENE, self.job, *about)


def main(scratch: str) -> None:
    try:
        _Work(Path(scratch)).run()
    except Exception as error:  # It could not start, or not write its status. The panel shows the log's end.
        print(explain(error))
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(0)  # bpy can crash or hang in an orderly exit.


def _many(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
