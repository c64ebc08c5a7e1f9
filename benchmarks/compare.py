"""`panosite compare` against plain transformers in float32 with per-image statistics, both uncached.

Each runs as a fresh process, so imports and loading count. The inputs are faces cut from rendered
panoramas: default sites on one side, and bare grey ones on the other.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil

from panosite.core.images import list_images, read_image, write_image
from panosite.core.reproject import cut_view
from panosite.core.sphere import Lens, rotation

PANOSITE = [sys.executable, "-m", "panosite"]
PRESETS = {"real": [], "synthetic": ["clutter.density=0", "surfaces.wear=0", "surfaces.colourfulness=0.4"]}
DISTANCES = ("kid", "centroid_cosine", "nearest_real")


def make_faces(folder: Path, preset: list[str], seed: int, arguments: argparse.Namespace) -> None:
    renders = folder.with_suffix(".renders")
    options = f"--view panorama --quality draft --size 512 --scenes {arguments.scenes} --seed {seed}".split()
    settings = [f"--set={setting}" for setting in [*preset, "cameras.count=2"]]
    subprocess.run([*PANOSITE, "generate", renders, *options, *settings], check=True, stdout=sys.stderr)
    panoramas = [read_image(path) for path in list_images(renders / "images")]
    rng = np.random.default_rng(seed)
    turns = [rotation(rng.uniform(0, 2 * np.pi), rng.uniform(-0.3, 0.3)) for _ in range(16)]
    for number in range(arguments.images // 2):
        panorama = np.roll(panoramas[rng.integers(len(panoramas))], rng.integers(1024), axis=1)
        write_image(
            folder / f"{number}.jpg", cut_view(panorama, Lens.face(arguments.size), turns[number % 16])
        )


def baseline(work: Path, name: str) -> None:
    """The published dashboard's numbers. It gets batches and the whole image, and writes no page."""
    import torch
    from scipy.spatial.distance import cdist, cosine
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(name, size={"shortest_edge": 224})
    model = AutoModel.from_pretrained(name, dtype=torch.float32).to(
        "cuda" if torch.cuda.is_available() else "cpu"
    )
    features, result = [], {}
    for side in PRESETS:
        paths, found, statistics = list_images(work / side), [], []
        for start in range(0, len(paths), 8):
            images = [read_image(path) for path in paths[start : start + 8]]
            statistics += map(image_statistics, images)
            with torch.inference_mode():
                found.append(model(**processor(images, return_tensors="pt").to(model.device)).pooler_output)
        features.append(torch.cat(found).double().cpu().numpy())
        result[side] = np.mean(statistics, axis=0).tolist()
    real, synthetic = features
    within = [(side @ side.T / side.shape[1] + 1)[np.triu_indices(len(side), 1)] ** 3 for side in features]
    result["kid"] = sum(map(np.mean, within)) - 2 * ((real @ synthetic.T / real.shape[1] + 1) ** 3).mean()
    result["centroid_cosine"] = cosine(real.mean(axis=0), synthetic.mean(axis=0))
    result["nearest_real"] = cdist(synthetic, real, "cosine").min(axis=1).mean()
    (work / "baseline.json").write_text(json.dumps(result))


def image_statistics(image: np.ndarray) -> list[float]:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    saturation = cv2.mean(cv2.cvtColor(image, cv2.COLOR_RGB2HSV))[1]
    lab = np.ravel(cv2.meanStdDev(cv2.cvtColor(image, cv2.COLOR_RGB2Lab)))
    return [cv2.mean(grey)[0], saturation, cv2.mean(cv2.Canny(grey, 50, 150))[0] / 255, *lab]


def timed(command: list[str | Path], work: Path) -> tuple[float, int]:
    """Seconds, and the peak of resident memory in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, stdout=sys.stderr, env={**os.environ, "PANOSITE_CACHE": str(work / "cache")}
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(process.returncode)
    return round(time.perf_counter() - start, 2), peak >> 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--images", type=int, default=500, help="on both sides together")
    parser.add_argument("--size", type=int, default=800, help="side of an image")
    parser.add_argument("--scenes", type=int, default=8, help="rendered for each side")
    parser.add_argument("--model", default="facebook/dinov2-base")
    parser.add_argument("--ours-only", action="store_true", help="to measure memory on many images")
    parser.add_argument("--baseline-in", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.baseline_in:
        return baseline(arguments.baseline_in, arguments.model)
    if not Path(arguments.model).is_dir():
        from huggingface_hub import snapshot_download

        snapshot_download(arguments.model, allow_patterns=["*.json", "*.safetensors"])  # On neither's clock
    with tempfile.TemporaryDirectory() as scratch:
        work, model = Path(scratch), ["--model", arguments.model]
        for number, (side, preset) in enumerate(PRESETS.items()):
            make_faces(work / side, preset, 2 * arguments.seed + number, arguments)
        command = [*PANOSITE, "compare", work / "real", work / "synthetic"]
        seconds, peak = timed([*command, work / "out", *model], work)
        summary = json.loads((work / "out" / "summary.json").read_text())
        ours = {name: {key: summary[name][key] for key in ("value", "low", "high")} for name in DISTANCES}
        result = {"images": arguments.images, "seconds": seconds, "peak_mb": peak, "quality": ours}
        result["cached_seconds"] = timed([*command, work / "again", *model], work)[0]
        if not arguments.ours_only:
            slow = timed([sys.executable, __file__, "--baseline-in", work, *model], work)[0]
            plain = json.loads((work / "baseline.json").read_text())
            result |= {
                "baseline_seconds": slow,
                "baseline_quality": {name: plain[name] for name in DISTANCES},
                "relative_error": {name: abs(ours[name]["value"] / plain[name] - 1) for name in DISTANCES},
                "within_intervals": all(ours[n]["low"] <= plain[n] <= ours[n]["high"] for n in DISTANCES),
                "ratio": round(slow / seconds, 2),
            }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
