"""Labelled images a second: `panosite generate` against BlenderProc, on the same scenes at 33 dB.

Both sides get the same number of processes and threads, keep their shaders between scenes, and are timed
from the start of their processes to their last COCO file. BlenderProc renders a scene's three cameras in one
call, with its own denoiser, segmentation output and COCO writer, at the fewest samples that reach the target.
PSNR is against 128 samples of plain Cycles, with one exposure and tone curve and no camera effects. Such a
render takes ten minutes of a core, so each face is scored on evenly spaced strips, which `--share 1` joins.
"""

import argparse
import hashlib
import io
import json
import os
import pickle
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import loky
import numpy as np

from panosite.batch.crew import share_out
from panosite.batch.generate import generate
from panosite.batch.inside_worker import import_blender, settle_in
from panosite.core.files import atomic, cache_folder
from panosite.procgen.develop import exposure_of, tone
from panosite.procgen.job import Job
from panosite.procgen.plan import Plan
from panosite.procgen.sampler import plan_scene
from panosite.procgen.surfaces.textures import texture_image

TARGET_DB = 33.0
SAMPLE_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64)
WARM_UP_SCENES = 40
STRIPS = 5

Reference = tuple[np.ndarray, np.ndarray]  # Rows (N,), and their colour (N, width, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=2028)
    add("--size", type=int, default=800)
    add("--scenes", type=int, default=8, help="scenes timed, of three faces each")
    add("--scored", type=int, default=8, help="faces scored, each of another scene; each needs a reference")
    add("--share", type=float, default=0.1, help="of a face's rows that are scored")
    add("--workers", type=int, default=loky.cpu_count(), help="processes on either side")
    add("--samples", type=int, default=1, help="where the search for BlenderProc's samples starts")
    add(
        "--defaults-size",
        type=int,
        default=128,
        help="BlenderProc's defaults are timed at this size; 0 skips",
    )
    add("--score-only", action="store_true", help="give our PSNR and the share of building, and stop")
    arguments = parser.parse_args()
    job, workers = Job(seed=arguments.seed, size=arguments.size), arguments.workers
    scored, timed = range(arguments.scored), range(arguments.scenes)
    images = len(timed) * job.settings.cameras.count

    references = in_workers(reference, job, scored, workers, arguments.share)
    ours_db = psnr(in_workers(our_face, job, scored, workers), references, job)
    (share,) = in_workers(building_share, job, [len(scored)], 1)
    note(f"panosite: {ours_db:.2f} dB; planning and building take {share:.1%} of a scene")
    result: dict[str, Any] = {"seed": job.seed, "size": job.size, "images": images, "scored": len(scored)}
    result |= {"workers": workers, "ours_psnr": round(ours_db, 2), "build_share": round(share, 3)}
    if arguments.score_only:
        print(json.dumps(result))
        return

    samples, theirs_db = fewest_samples(job, scored, workers, references, arguments.samples)
    with tempfile.TemporaryDirectory() as scratch:
        ours = generate(Path(scratch) / "ours", job, len(timed), workers=workers).seconds
        started = time.perf_counter()
        in_workers(blenderproc_scene, job, timed, workers, samples, Path(scratch))
        theirs = time.perf_counter() - started
    if arguments.defaults_size:
        small = replace(job, size=min(job.size, arguments.defaults_size))
        (seconds,) = in_workers(blenderproc_defaults, small, [0], 1)
        scaled = seconds * (job.size / small.size) ** 2 * images
        result |= {"defaults_timed_at": small.size, "defaults_seconds": round(scaled)}
        result |= {"ratio_to_defaults": round(scaled / ours)}
    result |= {"baseline_samples": samples, "baseline_psnr": round(theirs_db, 2)}
    result |= {"ours_seconds": round(ours, 2), "baseline_seconds": round(theirs, 2)}
    print(json.dumps(result | {"ratio": round(theirs / ours, 2)}))


def fewest_samples(
    job: Job, scored: range, workers: int, references: list[Reference], start: int
) -> tuple[int, float]:
    """Walks up or down from `start` until one count reaches the target and the count below it does not."""
    scores: dict[int, float] = {}

    def reaches(place: int) -> bool:
        samples = SAMPLE_COUNTS[place]
        if samples not in scores:
            scores[samples] = psnr(
                in_workers(blenderproc_face, job, scored, workers, samples), references, job
            )
            note(f"BlenderProc at {samples} samples: {scores[samples]:.2f} dB")
        return scores[samples] >= TARGET_DB

    place = sum(count < start for count in SAMPLE_COUNTS[:-1])
    while place < len(SAMPLE_COUNTS) - 1 and not reaches(place):
        place += 1
    if not reaches(place):
        raise SystemExit(f"BlenderProc never reaches {TARGET_DB} dB, so there is no fair ratio.")
    while place > 0 and reaches(place - 1):
        place -= 1
    return SAMPLE_COUNTS[place], scores[SAMPLE_COUNTS[place]]


def psnr(renders: list[np.ndarray], references: list[Reference], job: Job) -> float:
    scores = []
    for render, (rows, truth) in zip(renders, references, strict=True):
        gains = exposure_of(truth, job.lens)
        error = tone(render[rows], gains).astype(float) - tone(truth, gains)
        scores.append(10 * np.log10(255**2 / np.mean(error**2)))
    note(f"Each face: {' '.join(f'{score:.1f}' for score in scores)}")
    return statistics.fmean(scores)


def in_workers(task: Callable[..., Any], job: Job, indices: Sequence[int], workers: int, *rest: Any) -> list:
    """`task(job, index, threads, *rest)` for each index, in fresh processes that share out the cores."""
    workers = min(workers, len(indices))
    threads = share_out(loky.cpu_count(), 0, workers)[0][0]
    with tempfile.TemporaryDirectory() as scratch:
        env = {"TMPDIR": scratch, "OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
        pool = loky.ProcessPoolExecutor(
            workers, initializer=settle_in, initargs=(os.getpid(), Path(scratch)), env=env
        )
        try:
            futures = [pool.submit(with_blender, task, job, index, threads, *rest) for index in indices]
            return [future.result() for future in futures]
        finally:
            pool.shutdown(kill_workers=True)


def note(text: str) -> None:
    print(text, file=sys.stderr)


# The rest runs in the workers.


def with_blender(task: Callable[..., Any], job: Job, index: int, threads: int, *rest: Any) -> Any:
    import_blender(threads)
    return task(job, index, threads, *rest)


def scored_shot(plan: Plan, index: int) -> Any:
    return plan.shots[index % len(plan.shots)].pose


def loaded_engine(plan: Plan, quality: str, threads: int) -> Any:
    from panosite.procgen.blender.engine import CyclesEngine

    engine = CyclesEngine(quality, threads)
    engine.load(plan)
    return engine


def our_face(job: Job, index: int, threads: int) -> np.ndarray:
    plan = plan_scene(job, index)
    return loaded_engine(plan, job.quality, threads).render(scored_shot(plan, index), job.lens).colour


def reference(job: Job, index: int, threads: int, share: float) -> Reference:
    """Kept between runs under a digest of the plan, its textures' pixels and the light paths."""
    from panosite.procgen.blender.render import BOUNCES, EFFORTS

    plan, content, pitch = plan_scene(job, index), io.BytesIO(), job.size // STRIPS
    height = max(1, round(share * pitch))
    tops = np.random.default_rng([job.seed, index]).integers(pitch - height + 1) + pitch * np.arange(STRIPS)
    strips = tops[:, None] + np.arange(height) if share < 1 else np.arange(job.size)[None]
    textures = {texture for m in plan.materials.values() for texture in (m.texture, m.wear) if texture}
    pixels = [texture_image(texture).tobytes() for texture in sorted(textures)]
    pickler = pickle.Pickler(content)  # Only to be hashed, and never loaded.
    pickler.fast = True  # Equal content gives equal bytes, whichever objects are shared.
    pickler.dump((plan, pixels, job.size, strips.tolist(), BOUNCES, EFFORTS["reference"].whole_samples))
    path = cache_folder("references") / f"{hashlib.sha256(content.getvalue()).hexdigest()[:24]}.npy"
    if not path.exists():
        engine, parts = loaded_engine(plan, "reference", threads), []
        output = engine.scene.render
        for rows in strips:
            output.use_border = True  # Its edges are counted from the bottom, and rounded down.
            output.border_min_y = (job.size - rows[-1] - 0.75) / job.size
            output.border_max_y = (job.size - rows[0] + 0.25) / job.size
            parts.append(engine.render(scored_shot(plan, index), job.lens).colour[rows])
        with atomic(path) as scratch:
            np.save(scratch, np.concatenate(parts))
    return strips.ravel(), np.load(path)


def building_share(job: Job, scenes: int, threads: int) -> float:
    """In a one-thread worker that other scenes have warmed, as in a long run. It counts CPU time."""
    from panosite.procgen.blender.engine import CyclesEngine
    from panosite.procgen.produce import produce_scene

    engine = CyclesEngine(job.quality, threads=1)
    for index in range(WARM_UP_SCENES):
        engine.load(plan_scene(replace(job, seed=job.seed + 1), index))
    load, started, building, whole = engine.load, 0.0, 0.0, 0.0

    def timed_load(plan: Plan) -> None:
        nonlocal building
        load(plan)
        building += time.process_time() - started

    engine.load = timed_load
    with tempfile.TemporaryDirectory() as folder:
        for index in range(scenes):
            started = time.process_time()
            produce_scene(job, index, Path(folder), engine)
            whole += time.process_time() - started
    return building / whole


def ready_blenderproc(samples: int | None, threads: int) -> Any:
    """Sets BlenderProc up once in a process. Without `samples`, it keeps its default settings."""
    from panosite.batch.blenderproc_engine import match_cycles_engine, start_blenderproc

    first = not start_blenderproc.cache_info().currsize
    bproc = start_blenderproc()
    if first:
        if samples:
            match_cycles_engine(samples, threads)
        bproc.renderer.enable_segmentation_output(["category_id", "instance"], pass_alpha_threshold=0.5)
    return bproc


def blenderproc_face(job: Job, index: int, threads: int, samples: int | None) -> np.ndarray:
    import bpy

    from panosite.batch.blenderproc_engine import load_site

    bproc = ready_blenderproc(samples, threads)
    load_site(job, index)
    scene = bpy.context.scene
    scene.frame_start = index % scene.frame_end
    scene.frame_end = scene.frame_start + 1
    return bproc.renderer.render(verbose=True)["colors"][0]


def blenderproc_scene(job: Job, index: int, threads: int, samples: int, out: Path) -> None:
    from panosite.batch.blenderproc_engine import load_site

    bproc = ready_blenderproc(samples, threads)
    load_site(job, index)
    data = bproc.renderer.render(verbose=True)
    bproc.writer.write_coco_annotations(
        str(out / str(os.getpid())),
        data["instance_segmaps"],
        data["instance_attribute_maps"],
        [tone(colour, exposure_of(colour, job.lens)) for colour in data["colors"]],
        color_file_format="JPEG",
    )


def blenderproc_defaults(job: Job, index: int, threads: int) -> float:
    """Seconds for one face at 1,024 adaptive samples, less those that one sample takes with the set-up."""
    renderer, seconds = ready_blenderproc(None, threads).renderer, []
    for samples in (1, 1, 1024):  # The first only warms up.
        renderer.set_max_amount_of_samples(samples)
        started = time.perf_counter()
        blenderproc_face(job, index, threads, None)
        seconds.append(time.perf_counter() - started)
    return seconds[2] - seconds[1]


if __name__ == "__main__":
    main()
