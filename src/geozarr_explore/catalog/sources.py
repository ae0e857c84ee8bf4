"""Opening whatever a user names as a source, the samples included."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from geozarr_explore.catalog.catalog import Catalog, Opening
from geozarr_explore.model.errors import LimitError
from geozarr_explore.model.limits import Limits
from geozarr_explore.samples.registry import PREFIX, sample_path
from geozarr_explore.storage.location import locate


def open_catalog(
    source: Any,
    storage_options: Mapping[str, Any] | None = None,
    paths: Iterable[str] | str = (),
    consolidated: bool = True,
    follow_external: bool = False,
    limits: Limits | None = None,
) -> Catalog:
    if limits is not None and not isinstance(limits, Limits):
        raise LimitError(f"limits must be a gx.Limits, not {type(limits).__name__}.")
    if isinstance(source, str) and source.strip().startswith(PREFIX):
        name, _, node = source.strip().removeprefix(PREFIX).partition("/")
        location = replace(
            locate(sample_path(name)), node=f"/{node.strip('/')}", name=PREFIX + name
        )
    else:
        location = locate(source, storage_options)
    named = (paths,) if isinstance(paths, str) else tuple(map(str, paths))
    return Catalog(
        Opening(location, named, bool(consolidated), follow_external, limits or Limits())
    )
