"""The tables of a timed replay."""

import numpy as np
import pandas as pd

from artdump.collector.scanning.scanner import Scanner
from artdump.collector.timing.host import cpu_name
from artdump.collector.timing.intervals import median_with_interval
from artdump.collector.timing.rounds import Timings
from artdump.core.frames import text_column


def timing_tables(timings: Timings, baseline: Scanner, scanner: Scanner) -> dict[str, pd.DataFrame]:
    base, tried, control = timings.seconds.T
    timing = pd.DataFrame(
        {
            "scanner": text_column([baseline.name, scanner.name]),
            "seconds": [np.median(base), np.median(tried)],
            "marked": [np.count_nonzero(each) for each in timings.marked],
        }
    )
    # Within a round, so that a drift in the machine's speed cancels out.
    ratios, lows, highs = np.array([median_with_interval(each / base) for each in (tried, control)]).T
    comparisons = pd.DataFrame(
        {
            "comparison": text_column(["scanner", "control"]),
            "ratio": ratios,
            "low": lows,
            "high": highs,
            "differs": (lows > 1) | (highs < 1),
            "rounds": len(base),
            "cpu": text_column([cpu_name()] * 2),
        }
    )
    return {"timing": timing, "ratios": comparisons}
