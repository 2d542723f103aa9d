"""What a connected device says of itself: its build, and its Java processes."""

import re
from typing import NamedTuple

from artdump.adb.client import Adb
from artdump_parsers.errors import InputError

_PROPERTY = re.compile(r"^\[(.+?)\]: \[(.*)\]$", re.MULTILINE)
_ZYGOTE = re.compile(r"zygote(32|64)?|.*_zygote")
_WAITING_FOR_AN_APP = re.compile(r"usap(32|64)|<pre-initialized>")
_FIRST_SDK_WITH_PS_ALL = 26


class Build(NamedTuple):
    build: str
    """The fingerprint."""
    model: str
    android: str
    sdk: int
    abi: str
    debuggable: bool


class Process(NamedTuple):
    name: str
    pid: int


def read_build(adb: Adb) -> Build:
    reply = adb.shell("getprop")
    properties = dict(_PROPERTY.findall(reply.text))
    sdk = properties.get("ro.build.version.sdk", "")
    if not sdk.isdecimal():
        raise InputError(
            adb.serial, "the device does not say which Android it runs", "Wait until it has booted"
        )
    return Build(
        build=properties.get("ro.build.fingerprint", ""),
        model=properties.get("ro.product.model", ""),
        android=properties.get("ro.build.version.release", ""),
        sdk=int(sdk),
        abi=properties.get("ro.product.cpu.abi", ""),
        debuggable=properties.get("ro.debuggable") == "1",
    )


def java_processes(adb: Adb, build: Build) -> list[Process]:
    """The children of the zygotes. Names say nothing: native daemons have package-like ones too."""
    reply = adb.shell("ps", *["-A"] * (build.sdk >= _FIRST_SDK_WITH_PS_ALL))
    # Every release begins a row with the user, the pid and the parent's pid, and ends it with the name.
    rows = [
        row for row in map(str.split, reply.text.splitlines()) if row[3:] and (row[1] + row[2]).isdecimal()
    ]
    if not rows:
        raise InputError(adb.serial, f"`ps` listed no processes: {reply.reason}", "Try again")
    zygotes = {row[1] for row in rows if _ZYGOTE.fullmatch(row[-1])}
    return sorted(
        Process(row[-1], int(row[1]))
        for row in rows
        if row[2] in zygotes and row[1] not in zygotes and not _WAITING_FOR_AN_APP.fullmatch(row[-1])
    )
