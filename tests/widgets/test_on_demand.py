"""Modules of the page, and handlers in the kernel, are loaded when they are first needed."""

import base64
import gzip
import json
import posixpath
import re
from graphlib import TopologicalSorter
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.events import EventManager, available_events
from nbclient import NotebookClient

import geozarr_explore as gx
from geozarr_explore.widgets import handlers
from geozarr_explore.widgets.first_map import with_head_start
from tests.widgets.page import Page

#: The statements that loader.js can link.
KNOWN = r'import \{[^}]*\} from "\.[^"]+";$|export (async function|function|class|const) \w'


def all_modules(page):
    page.call("scripts.modules")
    return json.loads(gzip.decompress(page.buffers[0]))


def modules_in_state(browser):
    return json.loads(gzip.decompress(base64.b64decode(browser._modules)))


def test_the_state_holds_the_frame_and_no_panel():
    page = Page()
    first = modules_in_state(page.browser)
    assert {"frame/frame.js", "frame/stage.js", "dom.js"} <= first.keys()
    assert [path for path in first if path.endswith("panel.js")] == []
    assert first.items() < all_modules(page).items()


def test_the_loader_can_link_every_module():
    texts = all_modules(Page())
    del texts["loader.js"]
    order = TopologicalSorter()
    for path, text in texts.items():
        assert not re.findall(rf"(?m)^(?!{KNOWN})(?:import|export) ", text), path
        assert not re.findall(r'await import\((?!"\.)', text), path
        for form, relative in re.findall(
            r'(?m)(\} from |await import\()"(\.[^"]+)"(?:;$|\))', text
        ):
            other = posixpath.normpath(posixpath.join(path, "..", relative))
            assert other in texts, path
            if "from" in form:
                order.add(path, other)
    order.prepare()  # It refuses a circle.


def test_a_handler_that_cannot_be_imported_fails_alone_and_says_why(monkeypatch):
    monkeypatch.setitem(handlers._HANDLERS, "storage", ("no_such_module:Panel",))
    page = Page("sample:packing")
    assert "no_such_module" in page.call("storage.usage", path="/")
    assert page.call("tree.rows", start=0, count=5)["rows"]


@pytest.mark.slow
def test_bokeh_is_sent_before_numpy_is_imported_and_an_executed_notebook_does_not_keep_it():
    watch = """
import sys, ipywidgets
made = []
ipywidgets.Widget.on_widget_constructed(
    lambda widget: made.append((len(getattr(widget, "script", b"")), "numpy" in sys.modules))
)
%load_ext geozarr_explore
"""
    plot = "%geozarr_plot sample:packing v3/cf"
    cells = watch, plot, plot, "print([has_numpy for size, has_numpy in made if size > 100_000])"
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(notebook, kernel_name="python3").execute()
    assert notebook.cells[-1].outputs[0].text == "[False]\n"
    assert len(nbformat.writes(notebook)) < 200_000


def test_a_first_map_is_shown_with_its_code_and_does_not_keep_it():
    shell = SimpleNamespace(events=EventManager(None, available_events))
    browser = with_head_start(shell, lambda: gx.browse("sample:packing"))
    assert "map/viewer.js" in modules_in_state(browser)
    shell.events.trigger("post_run_cell", None)
    assert "map/viewer.js" not in modules_in_state(browser)
    assert shell.events.callbacks["post_run_cell"] == []
    browser.close()
