"""Runs adb against one device. Every call has a time limit, and every word for its shell is quoted."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from artdump_parsers.errors import InputError, UsageError, cause_of

_ADVICE_BY_STATE = {
    "unauthorized": "Accept the USB debugging prompt on its screen",
    "offline": "Reconnect it, or wait until it has booted",
    "no permissions": "Give your user access to the USB device, with a udev rule",
}
_LOST_DEVICE = ("no devices/emulators found", "device offline", "device unauthorized", "error: closed")
_REFUSAL = re.compile(r"^(?:Error\b|[\w.$]*(?:Exception|Error):).*", re.MULTILINE)
_AM_WAITS = "Waiting for dump to finish..."
_AM_FAILED = "HEAP DUMP FAILED"
_STATUS_WITHOUT_AN_ANSWER = 255
_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_FOR_AN_ASIDE = 10

Watch = Callable[[], None]
"""Is called now and then while adb runs, and raises to give the call up."""


class AdbTimeoutError(InputError):
    """The call was given up, although the device may still be at work."""


class DeviceLostError(InputError):
    """No later call can succeed either."""


class Reply(NamedTuple):
    """Only this class reads the messages of adb and of the device's tools."""

    status: int
    text: str
    """Both streams, which old devices do not tell apart."""

    @property
    def reason(self) -> str:
        """Why the call failed, to quote to the user."""
        refusal = _REFUSAL.search(self.text)
        lines = (refusal[0] if refusal else self.text).strip().splitlines() or ["it gave no reason"]
        return lines[-1].strip().removesuffix(".")

    @property
    def is_refusal(self) -> bool:
        """`am` may exit with 0 after one."""
        return bool(self.status or _REFUSAL.search(self.text))

    @property
    def says_not_debuggable(self) -> bool:
        return "not debuggable" in self.text

    @property
    def says_it_waited(self) -> bool:
        """From Android 10, `am dumpheap` returns only once the app has closed the file."""
        return _AM_WAITS in self.text

    @property
    def broke_off(self) -> bool:
        """The device is back, but the call lost it. `am` shares adb's status for that, but gives a reason."""
        return self.status == _STATUS_WITHOUT_AN_ANSWER and not (
            _REFUSAL.search(self.text) or _AM_FAILED in self.text
        )

    def says_device_is_lost(self, serial: str) -> bool:
        signs = (*_LOST_DEVICE, f"device '{serial}' not found")
        return bool(self.status) and any(sign in self.text for sign in signs)


class Adb(NamedTuple):
    program: str
    serial: str
    timeout: float

    def shell(
        self, *words: str | int, timeout: float | None = None, stdin: bytes = b"", watch: Watch | None = None
    ) -> Reply:
        return self._run(["shell", shlex.join(map(str, words))], timeout, stdin, watch)

    def aside(self, *words: str | int) -> Reply | None:
        """For a call that a capture can do without: None if the device is gone, or slow to answer."""
        try:
            return self.shell(*words, timeout=min(self.timeout, _SECONDS_FOR_AN_ASIDE))
        except (AdbTimeoutError, DeviceLostError):
            return None

    def pull(self, remote: str, local: Path) -> Reply:
        # Unlike `shell cat`, this passes through no terminal that would rewrite line feeds.
        return self._run(["pull", remote, str(local.absolute())], None)

    def check_connection(self) -> None:
        """A call that loses the device midway just stops, with any status and often no message."""
        listing = _call(self.program, [], ["devices"], min(self.timeout, _SECONDS_FOR_AN_ASIDE))
        if _states(listing).get(self.serial) != "device":
            raise self._lost()

    def _run(
        self, arguments: list[str], timeout: float | None, stdin: bytes = b"", watch: Watch | None = None
    ) -> Reply:
        try:
            reply = _call(self.program, ["-s", self.serial], arguments, timeout or self.timeout, stdin, watch)
        except AdbTimeoutError:
            self.check_connection()
            raise
        if reply.says_device_is_lost(self.serial):
            raise self._lost()
        if reply.status:
            self.check_connection()
        return reply

    def _lost(self) -> DeviceLostError:
        return DeviceLostError(self.serial, "the device is no longer connected", "Reconnect it")


def connect(serial: str | None, timeout: float) -> Adb:
    """Asks for the device's state first, since a shell on an unauthorized one can block."""
    program = _find_program()
    listing = _call(program, [], ["devices"], timeout)
    if listing.status:
        raise InputError("adb", f"`adb devices` failed: {listing.reason}", "Check that adb works")
    states = _states(listing)
    serial = serial or os.environ.get("ANDROID_SERIAL")
    if not states:
        raise InputError("adb", "no device is connected", "Connect one, and turn on USB debugging")
    if not serial and len(states) > 1:
        raise UsageError(f"{len(states)} devices are connected. Give --serial one of: {', '.join(states)}.")
    serial = serial or next(iter(states))
    if serial not in states:
        raise UsageError(f"no device {serial} is connected. Give --serial one of: {', '.join(states)}.")
    state = states[serial]
    if state != "device":
        advice = _ADVICE_BY_STATE.get(state, "Boot it into Android")
        raise InputError(serial, f"adb gives the device's state as {state}", advice)
    return Adb(program, serial, timeout)


def _states(listing: Reply) -> dict[str, str]:
    rows = (line.split("\t", 1) for line in listing.text.splitlines() if "\t" in line)
    return {serial: state.partition(" (")[0].partition(";")[0].strip() for serial, state in rows}


def _find_program() -> str:
    homes = filter(None, map(os.environ.get, ("ANDROID_HOME", "ANDROID_SDK_ROOT")))
    for folders in (None, *(Path(home, "platform-tools") for home in homes)):
        if program := shutil.which("adb", path=folders):
            return program
    raise UsageError("adb is not installed. Put Android's platform-tools on PATH, or set ANDROID_HOME.")


def _call(
    program: str,
    options: list[str],
    arguments: list[str],
    timeout: float,
    stdin: bytes = b"",
    watch: Watch | None = None,
) -> Reply:
    # Files, since the server that adb may start would keep a pipe open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin)
        given.seek(0)
        try:
            child = subprocess.Popen(
                [program, *options, *arguments], stdin=given, stdout=output, stderr=output
            )
        except OSError as error:
            raise UsageError(f"{program} cannot be run: {cause_of(error)}.") from error
        try:
            status = _wait(child, timeout, watch)
        finally:
            child.kill()
            child.wait()
        if status is None:
            cause = f"`adb {arguments[0]}` did not finish in {timeout:g} s"
            raise AdbTimeoutError("adb", cause, "Check the connection, or raise --timeout")
        output.seek(0)
        return Reply(status, output.read().decode(errors="replace").replace("\r", ""))


def _wait(child: subprocess.Popen[bytes], timeout: float, watch: Watch | None) -> int | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _SECONDS_BETWEEN_LOOKS))
        try:
            if watch:
                watch()
        except InputError:
            # An answer that came meanwhile still counts.
            if child.poll() is None:
                raise
    return child.poll()
