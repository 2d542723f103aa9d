"""Makes a name from a device or a caller fit for a file on any system."""

import re

_LONGEST = 120
# Windows takes these for devices, whatever follows a dot.
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)
_UNFIT = re.compile(r"^\W|[^\w.-]", re.ASCII)


def fit_stem(name: str) -> str:
    """An ending must follow, since Windows drops a last dot."""
    return _DEVICE.sub("_", _UNFIT.sub("_", name))[:_LONGEST]
