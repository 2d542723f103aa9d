"""What a connected device says of itself: its build, its page size and its collector."""

import re
from collections.abc import Collection
from typing import NamedTuple

from artdump.adb.client import Adb
from artdump.collector.choices import Collector
from artdump_parsers.errors import InputError

_PROPERTY = re.compile(r"^\[(.+?)\]: \[(.*)\]$", re.MULTILINE)
_FIRST_SDK_WITH_LOG_SEARCH = 24
_LOG_LINE = re.compile(r"^I/.*?\( *(\d+)\): (.*)$", re.MULTILINE)
# ART names its collector when a process starts (gc/heap.cc, since late 2022) and when it logs a collection.
_SIGNS = {
    Collector.CMS: re.compile(r"Using CollectorTypeCMS GC\.|[\w ]+ concurrent mark sweep GC freed "),
    Collector.CC: re.compile(
        r"Using CollectorTypeCC GC\.|[\w ]+ concurrent copying (\(sampled\) )?GC freed "
    ),
    Collector.CMC: re.compile(
        r"Using CollectorTypeCMC GC\.|[\w ]+ concurrent mark compact (\(sampled\) )?GC freed "
    ),
}


class Build(NamedTuple):
    build: str
    """The fingerprint."""
    model: str
    android: str
    sdk: int
    abi: str
    debuggable: bool
    page_size: int | None
    collector: str | None = None
    """None until `read_collector` has told."""


def read_build(adb: Adb) -> Build:
    reply = adb.shell("getprop")
    properties = dict(_PROPERTY.findall(reply.text))
    sdk = properties.get("ro.build.version.sdk", "")
    if not sdk.isdecimal():
        adb.check_connection()
        raise InputError(
            adb.serial, "the device does not say which Android it runs", "Wait until it has booted"
        )
    page_size = adb.shell("getconf", "PAGE_SIZE").text.strip()
    return Build(
        build=properties.get("ro.build.fingerprint", ""),
        model=properties.get("ro.product.model", ""),
        android=properties.get("ro.build.version.release", ""),
        sdk=int(sdk),
        abi=properties.get("ro.product.cpu.abi", ""),
        debuggable=properties.get("ro.debuggable") == "1",
        page_size=int(page_size) if page_size.isdecimal() else None,
    )


def read_collector(adb: Adb, build: Build, pids: Collection[int]) -> str | None:
    """The one that these processes have logged, unless they disagree. dex2oat may run another.

    No property is certain: ART also asks the kernel, flags that it cached at boot, and how it was built.
    """
    search = ["-e", " GC"] if build.sdk >= _FIRST_SDK_WITH_LOG_SEARCH else []
    reply = adb.aside("logcat", "-d", "-b", "main", "-v", "brief", *search)
    messages = [text for pid, text in _LOG_LINE.findall(reply.text if reply else "") if int(pid) in pids]
    named = [collector.value for collector, sign in _SIGNS.items() if any(map(sign.match, messages))]
    return named[0] if len(named) == 1 else None
