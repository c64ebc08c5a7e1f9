"""Join the shards of one run."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.errors import UserError
from ..core.files import inside
from ..procgen.identity import Identity, disagreement
from ..procgen.store import RECORDS, Records, Store, Tally, open_store
from .progress import scene_bar


def merge(
    out: Path | str, shards: Iterable[Path | str], *, partial: bool = False, progress: bool = True
) -> Tally:
    """Make `out` the dataset that one machine would have rendered. The shards are left as they are.

    Scenes that no shard holds are an error unless `partial`. Either `merge` or `generate` can add them later.
    """
    folder, sources = Path(out), [Records(Path(shard)) for shard in shards]
    identity = _shared_identity(sources)
    holder = {index: source for source in sources for index in source.finished()}
    planned = max(source.planned for source in sources)
    Records(folder).check(identity)
    gaps = Records(folder).missing(index for index in range(planned) if index not in holder)
    if gaps and not partial:
        listed = ", ".join(map(str, gaps[:8])) + ", ..." * (len(gaps) > 8)
        raise UserError(
            f"The shards lack {len(gaps):,} of the run's {planned:,} scenes ({listed}). Name every shard and "
            "finish those that were interrupted, or add --partial to merge what there is."
        )
    with open_store(folder, identity, planned) as store:
        missing = store.missing(sorted(holder))
        with scene_bar("Merging", len(holder), len(holder) - len(missing), progress) as bar:
            for index in missing:
                _adopt(holder[index], index, store)
                bar.update()
        return store.merge()


def _shared_identity(sources: list[Records]) -> Identity:
    identities = []
    for source in sources:
        identity = source.identity
        if identity is None:
            raise UserError(
                f"{source.folder} is not a shard: there is no {source.folder / RECORDS / 'run.json'}. "
                "Name folders that `panosite generate` wrote, copied whole."
            )
        identities.append(identity)
        if differs := disagreement(identity, identities[0]):
            raise UserError(
                f"{source.folder} is not of the same run as {sources[0].folder}: {differs}. "
                "Leave it out; `panosite train` takes several datasets as they are."
            )
    if not identities:
        raise UserError("There are no shards to merge. Name their folders.")
    return identities[0]


def _adopt(source: Records, index: int, store: Store) -> None:
    with store.staging() as stage:
        for name in source.files(index):
            _link_or_copy(inside(source.folder, name), inside(stage, name))
        store.commit(index, stage, source.pictures(index))


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.access(source, os.W_OK):  # A link to a read-only file would be read-only too.
        with suppress(OSError):  # Another disk, or one without hard links.
            target.hardlink_to(source.resolve())
    if not target.exists():
        shutil.copyfile(source, target)
