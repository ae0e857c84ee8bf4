"""What is wrong with a node, and how to mend it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """Something wrong with a node, or worth knowing about it.

    Attributes
    ----------
    code
        A stable name, such as ``"packed-twice"``.
    severity
        ``"error"``: some reader shows wrong numbers or places, or cannot read the node.
        ``"warning"``: one probably will. ``"info"``: harmless.
    path
        The node.
    message
        What is wrong, with the actual numbers.
    fix
        What to do, with the corrected JSON where there is one.
    attribute
        JSON pointer into the node's metadata; empty where the whole node is meant.
    """

    code: str
    severity: Severity
    path: str
    message: str
    fix: str = ""
    attribute: str = ""
