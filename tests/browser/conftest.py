import os
from contextlib import ExitStack

import pytest

from tests.browser.lab import find_chromium, open_lab


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    if find_chromium() is None:
        reason = "Chromium is not on PATH; install it to run the browser tests"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with open_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture
def run(lab):
    """Runs cells in a new notebook. The page may neither throw nor ask for anything outside."""
    with ExitStack() as stack:
        opened = []

        def start(first, *more, **options):
            cell = f"%load_ext geozarr_explore\nimport geozarr_explore as gx\n{first}"
            opened.append(stack.enter_context(lab.notebook(cell, *more, **options)))
            return opened[-1]

        yield start
        assert [(notebook.errors, notebook.refused) for notebook in opened] == [([], [])] * len(
            opened
        )
