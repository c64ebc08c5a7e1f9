import pytest
from blender_process import started_blender


@pytest.fixture(scope="module")
def blender(tmp_path_factory):
    with started_blender(tmp_path_factory.mktemp("profile")) as running:
        yield running
