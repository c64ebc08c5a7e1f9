"""Whether mixing pays: per-class mask AP50 after training on real data, on synthetic data, and on both.

    python benchmarks/mixing.py --seed 1 [--real DATASET --synthetic DATASET...]

No real masks are at hand, so a few panoramas in one style (`layout.stage=stripped`) stand in for real ones,
and the synthetic set holds only the other styles. Each model trains from DINOv2 for the same number of steps
and keeps its last weights. All three are scored on the same stand-in panoramas, which none has trained on.
The defaults suit a CPU.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

from panosite.inference.detectors import load_detector
from panosite.training.corpus import read_corpus
from panosite.training.run import train
from panosite.training.validate import score

HELD_BACK_STYLE = "stripped"
HELD_BACK = 0.4  # Twice this is scored, since validation chooses nothing here.


def render(folder: Path, stage: str, seed: int, scenes: int, size: int) -> Path:
    from panosite.batch.generate import generate
    from panosite.procgen.job import Job
    from panosite.procgen.settings.files import override
    from panosite.procgen.settings.schema import Settings

    settings = override(Settings(), [f"layout.stage={stage}", "cameras.count=1"])
    generate(folder / stage, Job(settings, seed, view="panorama", size=size, quality="draft"), scenes)
    return folder / stage


def render_both(folder: Path, arguments: argparse.Namespace) -> tuple[Path, list[Path]]:
    from panosite.procgen.settings.structure import STAGES

    others = [stage for stage in STAGES if stage != HELD_BACK_STYLE]
    seed, size, scenes = (
        len(STAGES) * arguments.seed,
        arguments.size,
        arguments.synthetic_scenes // len(others),
    )
    synthetic = [render(folder, stage, seed + k, scenes, size) for k, stage in enumerate(others, 1)]
    return render(folder, HELD_BACK_STYLE, seed, arguments.real_scenes, size), synthetic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=Path, help="a ready dataset that stands in for real data")
    parser.add_argument("--synthetic", type=Path, nargs="+", help="ready datasets without that style")
    parser.add_argument("--real-scenes", type=int, default=60)
    parser.add_argument("--synthetic-scenes", type=int, default=400)
    parser.add_argument("--size", type=int, default=640, help="height of the rendered panoramas")
    parser.add_argument("--view-size", type=int, default=196)
    parser.add_argument("--steps", type=int, default=500, help="for each of the three models")
    parser.add_argument("--batch-size", type=int, default=8)
    arguments = parser.parse_args()
    if bool(arguments.real) != bool(arguments.synthetic):
        parser.error("give both --real and --synthetic, or neither")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        real, synthetic = (
            (arguments.real, arguments.synthetic) if arguments.real else render_both(folder, arguments)
        )
        corpus = read_corpus([real], [], HELD_BACK, arguments.seed)
        unseen = corpus.validation + corpus.test
        diets = {"real": ([real], []), "synthetic": ([], synthetic), "mixed": ([real], synthetic)}
        scores = {}
        for name, (its_real, its_synthetic) in diets.items():
            held_back = HELD_BACK if its_real else 0
            views = read_corpus(its_real, its_synthetic, held_back, arguments.seed).views_per_epoch
            train(
                folder / name,
                its_real,
                its_synthetic,
                arch="rfdetr-seg-nano",
                start="dinov2",
                size=arguments.view_size,
                epochs=arguments.steps / math.ceil(views / arguments.batch_size),
                batch_size=arguments.batch_size,
                learning_rate=6e-4,
                optimiser="muon",
                backbone_rate=0,
                stacked=0.5,
                held_back=held_back,
                validate_every=10**6,
                seed=arguments.seed,
            )
            scores[name] = score(load_detector(folder / name).network, unseen, "fast", resamples=500)

    print("| class | objects | real only | synthetic only | mixed | gain |\n|---|---|---|---|---|---|")
    rows = {
        name: (true.instances, [s.per_class[name].ap50 for s in scores.values()])
        for name, true in scores["real"].per_class.items()
    }
    rows["mean"] = sum(objects for objects, _ in rows.values()), [s.map50 for s in scores.values()]
    for name, (objects, (alone, made, mixed)) in rows.items():
        print(f"| {name} | {objects} | {alone:.3f} | {made:.3f} | {mixed:.3f} | {mixed - alone:+.3f} |")
    summary = {
        "real_trained": len(corpus.real),
        "real_scored": len(unseen),
        "steps": arguments.steps,
        "map50": {name: s.map50 for name, s in scores.items()},
        "map50_interval": {name: s.map50_interval for name, s in scores.items()},
        "gain": scores["mixed"].map50 - scores["real"].map50,
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
