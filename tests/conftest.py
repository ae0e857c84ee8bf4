import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of stores written by other tools."""
    folder = os.environ.get("GEOZARR_EXPLORE_CORPUS")
    if not folder:
        pytest.skip("GEOZARR_EXPLORE_CORPUS is not set")
    return Path(folder).resolve()
