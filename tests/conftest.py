import os

import pytest
from hypothesis import settings

pytest_plugins = ["browser_fixture"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PANOSITE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
