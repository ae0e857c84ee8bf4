"""Why a cell has, or lacks, a value."""

from enum import IntEnum


class Status(IntEnum):
    """The state of one cell.

    Attributes
    ----------
    OK
        The cell holds a value.
    NODATA
        It holds a declared missing value, or NaN.
    OUT_OF_RANGE
        It lies outside the declared valid range.
    ABSENT
        Its chunk was never written, so it reads as the fill value.
    OUTSIDE
        The point that was asked for lies on no cell.
    """

    OK = 0
    NODATA = 1
    OUT_OF_RANGE = 2
    ABSENT = 3
    OUTSIDE = 4
