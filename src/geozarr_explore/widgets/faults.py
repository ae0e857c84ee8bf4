"""Errors that the package did not mean to raise: logging them, and showing them in a panel."""

from __future__ import annotations

import logging
import traceback

from geozarr_explore.model.text import printable, redact

_log = logging.getLogger(__name__)


def report_fault(request: str, error: Exception) -> dict[str, str]:
    """Log the traceback, and give the answer that lets the page offer it to copy."""
    _log.error("Unexpected error in %s", printable(request), exc_info=error)
    summary = f"This is a fault in geozarr_explore: {type(error).__name__}: {error}"
    return {"error": summary, "traceback": _traceback_text(error)}


def _traceback_text(error: BaseException) -> str:
    """Users paste this into bug reports, so no password or signature of a URL may be in it."""
    lines = redact("".join(traceback.format_exception(error))).splitlines()
    return "\n".join(map(printable, lines))


def _with_safe_traceback(record: logging.LogRecord) -> bool:
    """Formatters use `exc_text` where it is set, and do not write the traceback out again."""
    if record.exc_info and record.exc_info[1] is not None:
        record.exc_text = _traceback_text(record.exc_info[1])
    return True


_log.addFilter(_with_safe_traceback)
