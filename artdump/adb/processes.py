"""Tells a device's Java processes from the rest of what `ps` lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from artdump.adb.client import Adb
from artdump.adb.device import Build
from artdump_parsers.errors import InputError
from artdump_parsers.vm.uids import UIDS_PER_USER

_ZYGOTE = re.compile(r"zygote(32|64)?|.*_zygote")
_WAITING_FOR_AN_APP = re.compile(r"usap(32|64)|<pre-initialized>")
_WRAPPER = re.compile(r"(/system/bin/)?(sh|logwrapper)")
_NAMED_AS_AN_APP = re.compile(r"\w+(\.\w+)+(:.*)?")
_USER_OF_ACCOUNT = re.compile(r"u(\d+)_")
_FIRST_SDK_WITH_PS_ALL = 26


class Process(NamedTuple):
    name: str
    pid: int
    user: int


def java_processes(adb: Adb, build: Build) -> list[Process]:
    """What the zygotes started. Names alone say nothing: native daemons have package-like ones too."""
    parents = _parents(adb, build)
    children = defaultdict(list)
    for process, parent in parents.items():
        children[parent].append(process)

    def apps_below(wrapper: Process) -> Iterator[Process]:
        for child in children.pop(wrapper.pid, ()):
            yield from [child] if _NAMED_AS_AN_APP.fullmatch(child.name) else apps_below(child)

    zygotes = {process.pid for process in parents if _ZYGOTE.fullmatch(process.name)}
    found: list[Process] = []
    for process, parent in parents.items():
        if parent not in zygotes or process.pid in zygotes or _WAITING_FOR_AN_APP.fullmatch(process.name):
            continue
        # Under wrap.sh the zygote's child becomes a shell or a tool, which starts the app.
        wrapped = [] if _NAMED_AS_AN_APP.fullmatch(process.name) else list(apps_below(process))
        found += wrapped if wrapped or _WRAPPER.fullmatch(process.name) else [process]
    return sorted(found)


def running_pids(adb: Adb, build: Build) -> set[int]:
    return {process.pid for process in _parents(adb, build)}


def _parents(adb: Adb, build: Build) -> dict[Process, int]:
    """Each living process, with its parent's pid."""
    reply = adb.shell("ps", *["-A"] * (build.sdk >= _FIRST_SDK_WITH_PS_ALL))
    # Every release begins a row with the account, the pid and the parent's, and ends it with state and name.
    rows = [
        row for row in map(str.split, reply.text.splitlines()) if row[3:] and (row[1] + row[2]).isdecimal()
    ]
    if reply.status or not rows:
        adb.check_connection()
        raise InputError(adb.serial, f"`ps` did not list the processes: {reply.reason}", "Try again")
    return {Process(row[-1], int(row[1]), _user_of(row[0])): int(row[2]) for row in rows if row[-2] != "Z"}


def _user_of(account: str) -> int:
    """Bionic names them as in u10_a123 and u10_system, but user 0's own as in system."""
    if account.isdecimal():
        return int(account) // UIDS_PER_USER
    named = _USER_OF_ACCOUNT.match(account)
    return int(named[1]) if named else 0
