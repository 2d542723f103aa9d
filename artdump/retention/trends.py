"""Tells steady growth from a cache that filled and levelled off."""

from enum import StrEnum

import numpy as np

from artdump_parsers.compute.columns import Longs

# A step that adds less than this share of an even growth is only noise.
_NOISE = 0.1


class Trend(StrEnum):
    """In the order in which rows are listed."""

    GROWING = "growing"
    UNSTEADY = "unsteady"
    LEVELLED = "levelled"
    SHRINKING = "shrinking"


def trend_of(amounts: Longs) -> Trend:
    """Of one amount in each dump, the oldest first."""
    steps, growth = np.diff(amounts), amounts[-1] - amounts[0]
    if growth <= 0:
        return Trend.SHRINKING if growth else Trend.UNSTEADY
    rises = np.flatnonzero(steps > _NOISE * growth / len(steps))
    pauses, level_since = np.diff(rises) - 1, len(steps) - 1 - rises[-1]
    # A buffer that doubles rests about twice as long after each rise.
    is_stepwise = len(rises) > 2 and pauses.any() and level_since <= 2 * pauses.max() + 1
    is_steady = level_since == 0 and len(rises) >= min(2, len(steps))
    if (is_stepwise or is_steady) and 2 * steps[steps < 0].sum() > -growth:
        return Trend.GROWING
    return Trend.LEVELLED if level_since >= min(2, len(steps) - 1) and level_since else Trend.UNSTEADY
