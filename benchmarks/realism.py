"""How near the default sites come to real photographs, with and without camera effects, beside plain sites.

All three sets show the same floors from the same places, so they differ only in their look.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from panosite.batch.generate import generate
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings
from panosite.stats.dashboard.compare import compare
from panosite.stats.dashboard.options import Options

NO_EFFECTS = ["effects.enabled=false"]
ABSENT = {
    "surfaces": "wear grime contrast",
    "clutter": "density look_alikes wall_dressing overhead litter figures beam_share suspended_share",
    "cameras": "operator_share tripod_share",
}
PLAIN = [f"{group}.{name}=0" for group, names in ABSENT.items() for name in names.split()]
LOOKS = {"default": [], "no_effects": NO_EFFECTS, "plain": [*NO_EFFECTS, *PLAIN, "surfaces.neutral_share=1"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--real", type=Path, required=True, help="a folder of real panoramas")
    add("--dataset", type=Path, help="ready default panoramas of this seed, size and number")
    add("--seed", type=int, default=911)
    add("--scenes", type=int, default=48, help="of one panorama each, for each look")
    add("--size", type=int, default=768, help="height of a panorama")
    add("--model", default=Options.model)
    arguments = parser.parse_args()
    result: dict[str, Any] = {"seed": arguments.seed, "scenes": arguments.scenes}
    with tempfile.TemporaryDirectory() as scratch:
        for look, changes in LOOKS.items():
            renders = Path(scratch, look)
            if look == "default" and arguments.dataset:
                renders = arguments.dataset
            else:
                settings = override(Settings(), ["cameras.count=1", *changes])
                job = Job(settings, arguments.seed, view="panorama", size=arguments.size, quality="draft")
                generate(renders, job, arguments.scenes)
            found = compare(arguments.real, renders, Path(scratch, f"{look}.page"), Options(arguments.model))
            result[look] = {"kid": found["kid"], "side": found["framing"]["side"]} | {
                name: {side: found[name][side] for side in ("real", "synthetic")}
                for name in ("edge_density", "saturation")
            }
    result["kid_over_plain"] = result["default"]["kid"]["value"] / result["plain"]["kid"]["value"]
    print(json.dumps(result))


if __name__ == "__main__":
    main()
