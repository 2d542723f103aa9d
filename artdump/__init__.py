"""Reads Android ART heap dumps. Start with `artdump.load(path)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from artdump_parsers.errors import ArtdumpError, InputError, UsageError

if TYPE_CHECKING:
    from artdump.adb.capturing import capture
    from artdump.api import Heap, Result, Tables, layout
    from artdump.device.analysis import analyze_device
    from artdump.diff_api import diff
    from artdump.loading import load
    from artdump_parsers.limits import Limits

__version__ = "0.1.0"
__all__ = [
    "ArtdumpError",
    "Heap",
    "InputError",
    "Limits",
    "Result",
    "Tables",
    "UsageError",
    "analyze_device",
    "capture",
    "diff",
    "layout",
    "load",
]
_MODULES = {
    "analyze_device": "artdump.device.analysis",
    "capture": "artdump.adb.capturing",
    "diff": "artdump.diff_api",
    "load": "artdump.loading",
    "Limits": "artdump_parsers.limits",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `artdump --help` does not wait for pandas.
    if name in __all__:
        return getattr(import_module(_MODULES.get(name, "artdump.api")), name)
    raise AttributeError(f"module 'artdump' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
