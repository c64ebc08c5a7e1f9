"""`panosite compare` as a function."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache as once
from pathlib import Path
from typing import Any

from ...core.dataset import read_dataset
from ...core.errors import UserError
from ...core.files import atomic, cache_folder, claim_folder
from ...core.footage import Footage, Note, open_footage, print_note
from .advice import advise
from .cache import Cache
from .findings import measure
from .framing import Framing, choose_framing, is_photograph
from .options import Options
from .page import write_dashboard
from .reading import Embed, read_shots, survey, thinned
from .sides import PITCHES, balance, tabulate
from .summary import cautions, describe, summarise


def compare(
    real: Path | str,
    synthetic: Path | str,
    out: Path | str,
    options: Options | None = None,
    note: Note = print_note,
) -> dict[str, Any]:
    """Write `index.html` and `summary.json` into a new folder, and return the summary.

    Each side is a dataset, a folder of images, an image or a video.
    """
    options, out, notes = options or Options(), Path(out), []

    def remember(text: str) -> None:
        notes.append(text)
        note(text)

    paths = {"real": real, "synthetic": synthetic}
    inputs = {label: _open(path, options, remember) for label, path in paths.items()}
    framing = _framing(list(inputs.values()), options, remember)
    claim_folder(out)
    embed, sides, skipped, settings = _lazy_model(options), {}, [], {}
    with _open_cache(options, framing) as cache:
        for label, footage in inputs.items():
            classes, settings[label] = _header(footage)
            shots, faults = read_shots(footage, framing, cache, embed, label, note)
            sides[label] = tabulate(shots, classes, framing)
            skipped += faults
        first, second, mix = balance(*sides.values())
        if not mix.any():
            raise UserError(
                f"{real} and {synthetic} share no level, up or down views. Add level ones to both."
            )
        findings = measure(first, second, options.seed)
        for caution in cautions(findings):
            remember(caution)
        summary = summarise(findings, advise(findings, settings["synthetic"])) | {
            "real": {"name": _name(real), **describe(first)},
            "synthetic": {"name": _name(synthetic), **describe(second)},
            "framing": asdict(framing) | {"mix": dict(zip(PITCHES, mix.tolist(), strict=True))},
            "model": options.model,
            "notes": notes,
            "skipped": skipped,
        }
        write_dashboard(out / "index.html", summary, findings, cache)
    with atomic(out / "summary.json") as scratch:
        scratch.write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n", encoding="ascii")
    return summary


def _open(path: Path | str, options: Options, note: Note) -> Footage:
    footage = open_footage(path, options.fps, options.projection, note)
    if footage.count and footage.count > options.limit:
        note(f"{path} has {footage.count} pictures, and --limit compares {options.limit} of them.")
    return thinned(footage, options.limit)


def _name(path: Path | str) -> str:
    """Enough of a path to know it by, since the page gets passed around."""
    return Path(*Path(path).resolve().parts[-2:]).as_posix()


def _framing(inputs: list[Footage], options: Options, note: Note) -> Framing:
    lenses = [survey(footage) for footage in inputs]
    framing = choose_framing(lenses, options.resolution, options.photo_fov)
    if any(is_photograph(lens) for side in lenses for lens in side):
        note(
            f"Photographs are taken to span {options.photo_fov:g}° along their long side, so views are cut "
            f"to {framing.degrees}°. Give --photo-fov if their lens is wider or narrower."
        )
    if framing.side < options.resolution:
        note(
            f"Views are {framing.side} pixels across, as the coarser side allows. Set these figures only "
            "beside others of that size."
        )
    return framing


def _header(footage: Footage) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A dataset's classes, and the generator's settings if it made the dataset."""
    if footage.kind != "dataset":
        return (), {}
    dataset = read_dataset(footage.path)
    settings = dataset.info.get("settings")
    return dataset.classes, settings if isinstance(settings, dict) else {}


def _lazy_model(options: Options) -> Embed:
    """A run that finds everything in the cache never imports PyTorch."""

    @once
    def model() -> Any:
        from .dinov2 import Dinov2

        return Dinov2(options.model, options.exact)

    return lambda views: model().embed(views)


@contextmanager
def _open_cache(options: Options, framing: Framing) -> Iterator[Cache]:
    weights = sorted(Path(options.model).glob("*.safetensors"))
    model = [(str(w.resolve()), w.stat().st_size, w.stat().st_mtime_ns) for w in weights] or options.model
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(
            cache_folder("compare") if options.cache else Path(scratch), model, options.exact, framing
        )
        yield cache
        cache.trim()
