import numpy as np
import pytest

from artdump.retention.trends import trend_of


@pytest.mark.parametrize(
    ("amounts", "trend"),
    [
        ([1, 2], "growing"),
        ([10, 20, 30, 40], "growing"),
        ([1, 2, 4, 4, 8, 8, 8], "growing"),
        ([450, 900, 1000, 1001, 1002], "levelled"),
        ([10, 20, 20], "levelled"),
        ([10, 10, 10, 50], "unsteady"),
        ([10, 90, 5, 20], "unsteady"),
        ([30, 20, 10], "shrinking"),
    ],
)
def test_trends(amounts, trend):
    assert trend_of(np.array(amounts)) == trend
