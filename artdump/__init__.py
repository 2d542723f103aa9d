"""Reads Android ART heap dumps. Start with `artdump.load(path)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from artdump.core.version import VERSION
from artdump_parsers.errors import ArtdumpError, InputError, UsageError
from artdump_parsers.limits import Limits
from artdump_parsers.notices import Notice

if TYPE_CHECKING:
    from artdump.adb.capturing import capture
    from artdump.api.checks import check
    from artdump.api.diffs import diff
    from artdump.api.heap import Heap
    from artdump.api.layouts import layout
    from artdump.api.loading import load
    from artdump.api.tables import Tables
    from artdump.api.triages import triage
    from artdump.core.result import Result
    from artdump.device.analysis import analyze_device

__version__ = VERSION
__all__ = [
    "ArtdumpError",
    "Heap",
    "InputError",
    "Limits",
    "Notice",
    "Result",
    "Tables",
    "UsageError",
    "analyze_device",
    "capture",
    "check",
    "diff",
    "layout",
    "load",
    "triage",
]
_MODULES = {
    "Heap": "artdump.api.heap",
    "Result": "artdump.core.result",
    "Tables": "artdump.api.tables",
    "analyze_device": "artdump.device.analysis",
    "capture": "artdump.adb.capturing",
    "check": "artdump.api.checks",
    "diff": "artdump.api.diffs",
    "layout": "artdump.api.layouts",
    "load": "artdump.api.loading",
    "triage": "artdump.api.triages",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `artdump --help` does not wait for pandas.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'artdump' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
