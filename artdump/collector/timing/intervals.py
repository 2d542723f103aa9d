"""The median of some ratios, with a confidence interval that assumes nothing about their distribution."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Floats

CONFIDENCE = 0.95
FEWEST_SAMPLES = 6
"""With fewer, even the whole range is not a 95% interval."""


class Estimate(NamedTuple):
    median: float
    low: float
    high: float


def median_with_interval(samples: Floats) -> Estimate:
    """Each sample is below the true median by the toss of a coin, so ranks bound that median."""
    ordered, count = np.sort(samples), len(samples)
    left_out, ways, ways_so_far = 0, 1, 1
    while True:
        ways = ways * (count - left_out) // (left_out + 1)
        ways_so_far += ways
        if 2 * ways_so_far / 2**count > 1 - CONFIDENCE:
            return Estimate(float(np.median(ordered)), ordered[left_out], ordered[-1 - left_out])
        left_out += 1
