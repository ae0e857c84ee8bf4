"""A pytest plug-in, so that it covers the docstring examples too."""

import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_sample_cache(tmp_path_factory):
    """The samples are generated afresh, once for all workers, outside the user's cache."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOZARR_EXPLORE_CACHE", str(shared / "cache"))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield
