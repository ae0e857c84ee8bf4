"""The IPython extension. Loading it imports nothing heavy."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from IPython.core.error import UsageError

from geozarr_explore.model.errors import Error, NodeNotFoundError
from geozarr_explore.model.kernel import in_kernel
from geozarr_explore.model.text import printable


class _Magic(NamedTuple):
    """`arguments` and `options` are as in its usage line. `panel` is the only one that it shows."""

    purpose: str
    arguments: str
    options: str = ""
    panel: str | None = None


_MAGICS = {
    "geozarr": _Magic("Browse a store. With no source, list the samples.", "[SOURCE [NODE]]"),
    "geozarr_tree": _Magic("Draw the hierarchy, with where its references lead.", "SOURCE"),
    "geozarr_refs": _Magic(
        "Show a node's references, or all of a store's.", "SOURCE [NODE]", panel="references"
    ),
    "geozarr_values": _Magic(
        "Show stored values beside decoded ones.", "SOURCE NODE", panel="values"
    ),
    "geozarr_calc": _Magic("The scale and offset calculator.", "[SOURCE NODE]", panel="calculator"),
    "geozarr_plot": _Magic(
        "Map an array, reading only what is on screen.", "SOURCE NODE", panel="map"
    ),
    "geozarr_check": _Magic(
        "List what is wrong with a store, and how to fix it. --deep also reads a sample of chunks.",
        "SOURCE",
        options="[--deep] ",
        panel="checks",
    ),
    "geozarr_diff": _Magic(
        "Show whether two stores mean the same, and where they differ. A and B are each a SOURCE.\n"
        "--all compares every cell, and not a sample. --tolerance is in A's unit.",
        "A B",
        options="[--all] [--tolerance X] ",
    ),
}
_SOURCE_HELP = """\
SOURCE is a path, a URL, sample:NAME, or the name of a Python variable that holds one of
those, a zarr store or group, an xarray Dataset or DataTree, or what gx.open returned. A path
may name a NetCDF file. Quote one that has spaces, or that is also the name of a variable.
NODE is a path in the store, such as /measurements/b04; where
the store has no such node, it is the name of a variable that holds one."""
_TREE_NODES = 500
_ZARR_TYPES = (("zarr.core.group", "Group"), ("zarr.core.array", "Array"))
_replaced_formatters: dict[tuple[str, str], Any] = {}


class _Arguments(NamedTuple):
    """`node` is as typed; `in_variable` is the text of the Python variable of that name."""

    source: Any
    node: str | None
    in_variable: str | None
    deep: bool


def _usage(name: str) -> str:
    return f"usage: %{name} {_MAGICS[name].options}{_MAGICS[name].arguments}"


def _words(name: str, line: str) -> list[str]:
    # Outside POSIX mode a backslash stays, as Windows paths need, and so do the quotes.
    lexer = shlex.shlex(line, posix=False)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(takewhile(lambda word: not word.startswith("#"), lexer))
    except ValueError:
        raise UsageError(f"A quote is not closed.\n{_usage(name)}") from None


def _arguments(name: str, line: str, namespace: dict[str, Any]) -> _Arguments:
    words, signature = _words(name, line), _MAGICS[name].arguments
    deep = name == "geozarr_check" and "--deep" in words
    if deep:
        words = [word for word in words if word != "--deep"]
    _refuse_options(name, words)
    if len(words) > len(signature.split()) or not (words or signature.startswith("[")):
        raise UsageError(f"{'Too many arguments' if words else 'Name a store'}.\n{_usage(name)}")
    source = namespace.get(words[0], _unquoted(words[0])) if words else None
    if len(words) < 2:
        return _Arguments(source, None, None, deep)
    held = namespace.get(words[1])
    return _Arguments(source, _unquoted(words[1]), held if isinstance(held, str) else None, deep)


def _refuse_options(name: str, words: list[str]) -> None:
    if option := next((word for word in words if word.startswith("--")), None):
        raise UsageError(
            f"There is no option {option}. Pass options to gx.open, and give its "
            f"result.\n{_usage(name)}"
        )


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] in "'\"" else word


def _run(name: str, given: _Arguments) -> Any:
    from geozarr_explore.api.node import Node

    is_of_whole_store = given.node is None and not isinstance(given.source, Node)
    if (
        name == "geozarr_tree"
        or (name == "geozarr_refs" and is_of_whole_store)
        or (name == "geozarr_check" and not in_kernel())
    ):
        return _as_text(name, given)
    widget = _widget(name, given)
    if problem := _why_not_shown(name, widget.selection):
        widget.close()
        raise UsageError(f"{printable(problem)}\n{_usage(name)}")
    if name == "geozarr_values" and not in_kernel():
        dims = widget.selection.dims
        select = dict.fromkeys(dims[:-1], slice(1)) | dict.fromkeys(dims[-1:], slice(12))
        corner = widget.selection.read(select)
        widget.close()
        return corner
    return widget


def _diff(name: str, line: str, namespace: dict[str, Any]) -> Any:
    words, names, tolerance = iter(_words(name, line)), [], None
    values: Literal["all", "sample"] = "sample"
    for word in words:
        option, has_value, value = word.partition("=")
        if word == "--all":
            values = "all"
        elif option == "--tolerance":
            tolerance = _tolerance(name, value if has_value else next(words, ""), namespace)
        else:
            names.append(word)
    _refuse_options(name, names)
    if len(names) != 2:
        problem = "Too many arguments" if len(names) > 2 else "Name two stores"
        raise UsageError(f"{problem}.\n{_usage(name)}")
    a, b = (namespace.get(word, _unquoted(word)) for word in names)
    if not in_kernel():
        from geozarr_explore.api.comparison import compare

        return compare(a, b, values, tolerance)
    from geozarr_explore.widgets.diff.widget import Diff

    return Diff(a, b, values, tolerance)


def _tolerance(name: str, word: str, namespace: dict[str, Any]) -> float:
    try:
        return float(namespace.get(word, word))
    except (TypeError, ValueError):
        raise UsageError(f"--tolerance takes a number, in A's unit.\n{_usage(name)}") from None


def _as_text(name: str, given: _Arguments) -> Any:
    from geozarr_explore.api.node import Node
    from geozarr_explore.api.store import Store, open
    from geozarr_explore.render import static
    from geozarr_explore.render.progress import progress_shown

    source = given.source
    with ExitStack() as stack:
        if isinstance(source, Node):
            store, top = Store(source._catalog), source.path
        else:
            # A NetCDF file that is left open cannot be written over.
            store = source if isinstance(source, Store) else stack.enter_context(open(source))
            top = store.root.path
        stack.enter_context(progress_shown())
        if name == "geozarr_tree":
            tree = static.tree_text(
                store._catalog, top, _TREE_NODES, references=True, anywhere=True
            )
            return static.Shown(tree)
        if name == "geozarr_refs":
            return static.ReferenceList(r for found in store.walk() for r in found.references())
        return store.check(given.deep)


def _widget(name: str, given: _Arguments) -> Any:
    """A node of the store comes before a variable of the same name."""
    from geozarr_explore.widgets.browser import panel_widget

    panel = _MAGICS[name].panel
    try:
        return panel_widget(panel, given.source, given.node, {}, given.deep)
    except NodeNotFoundError:
        if given.in_variable is None:
            raise
    return panel_widget(panel, given.source, given.in_variable, {}, given.deep)


def _why_not_shown(name: str, node: Any) -> str:
    """Empty if the magic's panel can show the node."""
    from geozarr_explore.api.array import Array

    if name not in ("geozarr_values", "geozarr_plot") or isinstance(node, Array):
        return ""
    if name == "geozarr_plot" and node.pyramid is not None:
        return ""
    if node._document.kind == "damaged":
        return str(node._document.findings[0].message)
    return f"{node.path} is a group. Name an array."


def _is_first_map(name: str) -> bool:
    is_first_widget = f"{__package__}.widgets.browser" not in sys.modules
    return name == "geozarr_plot" and in_kernel() and is_first_widget


def _magic(shell: Any, name: str) -> Callable[[str], Any]:
    def magic(line: str) -> Any:
        if line.strip() in ("-h", "--help"):
            print(magic.__doc__)
            return None
        try:
            if name == "geozarr_diff":
                return _diff(name, line, shell.user_ns)
            given = _arguments(name, line, shell.user_ns)
            if _is_first_map(name):
                from geozarr_explore.widgets.first_map import with_head_start

                return with_head_start(shell, lambda: _run(name, given))
            return _run(name, given)
        except Error as error:
            print(error, file=sys.stderr)
            return None

    magic.__doc__ = f"{_MAGICS[name].purpose}\n\n{_usage(name)}\n\n{_SOURCE_HELP}"
    return magic


def _zarr_html(node: Any) -> str | None:
    from geozarr_explore.api.store import open

    try:
        with open(node) as store:
            return store.root._repr_html_()
    except Error:
        return None  # zarr's own text is shown.


def load_ipython_extension(shell: Any) -> None:
    for name in _MAGICS:
        shell.register_magic_function(_magic(shell, name), "line", name)
    html = shell.display_formatter.formatters["text/html"]
    for module, kind in _ZARR_TYPES:
        _replaced_formatters[module, kind] = html.pop(f"{module}.{kind}", None)
        html.for_type_by_name(module, kind, _zarr_html)


def unload_ipython_extension(shell: Any) -> None:
    for name in _MAGICS:
        shell.magics_manager.magics["line"].pop(name, None)
    html = shell.display_formatter.formatters["text/html"]
    for module, kind in _ZARR_TYPES:
        # Once a type has been displayed, IPython files its formatter under the class itself.
        html.pop(getattr(sys.modules.get(module), kind, f"{module}.{kind}"), None)
        if earlier := _replaced_formatters.pop((module, kind), None):
            html.for_type_by_name(module, kind, earlier)
