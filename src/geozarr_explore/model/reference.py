"""A pointer from one node's metadata to another node."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

ReferenceStatus = Literal["resolved", "broken", "cyclic", "external"]


@dataclass(frozen=True)
class Reference:
    """A reference as written, and where it leads.

    Attributes
    ----------
    source
        The node that holds it.
    attribute
        Where it stands: a JSON pointer into the source's metadata.
    text
        The path as written.
    target
        The absolute path that it reaches, or None. With `uri`, a path in that other store.
    status
        ``"resolved"``, ``"broken"``, ``"cyclic"`` or ``"external"``.
    role
        What the target is to the source: ``"coordinates"``, ``"bounds"``, ``"grid_mapping"``, ...
    rule
        Which path rule applied, in words.
    pointer
        JSON pointer into the target's metadata, if the reference has one.
    uri
        The other store, if the reference leaves this one. Credentials are left out.
    matches
        For a broken reference, the paths that come close.
    """

    source: str
    attribute: str
    text: str
    target: str | None
    status: ReferenceStatus
    role: str = "ref"
    rule: str = ""
    pointer: str | None = None
    uri: str | None = None
    matches: tuple[str, ...] = ()
