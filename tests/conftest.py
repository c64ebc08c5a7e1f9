import os

import pytest
from hypothesis import settings

pytest_plugins = ["browser_fixture"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PANOSITE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def _render(tmp_path_factory, name, scenes, changes, **job):
    from panosite.batch.generate import generate
    from panosite.procgen.job import Job
    from panosite.procgen.settings.files import override
    from panosite.procgen.settings.schema import Settings

    folder = tmp_path_factory.mktemp(name)
    generate(folder, Job(override(Settings(), changes), quality="draft", **job), scenes, progress=False)
    return folder


# These datasets are rendered once and shared, so a test copies one before changing it.


@pytest.fixture(scope="session")
def rendered_faces(tmp_path_factory):
    """The folder of 6 scenes of mixed scenarios, each with 3 faces of 96 × 96."""
    return _render(tmp_path_factory, "faces", 6, [], size=96)


@pytest.fixture(scope="session")
def rendered_panoramas(tmp_path_factory):
    """The folder of 2 corridors, each with 2 panoramas of 256 × 128 that have depth and planes."""
    changes = ["cameras.count=2", "labels.depth=true", "labels.planes=true"]
    return _render(
        tmp_path_factory, "panoramas", 2, changes, scenario="door_corridor", view="panorama", size=128
    )


@pytest.fixture(scope="session")
def rendered_walk(tmp_path_factory):
    """The folder of one walk along a corridor: 8 frames of 256 × 128, a second apart, and their video."""
    return _render(
        tmp_path_factory, "walk", 1, ["walk.frames=8"], scenario="door_corridor", view="walk", size=128
    )
