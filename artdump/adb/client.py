"""Runs adb against one device. Every call has a time limit, and every word for its shell is quoted."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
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

    def says_device_is_lost(self, serial: str) -> bool:
        signs = (*_LOST_DEVICE, f"device '{serial}' not found")
        return bool(self.status) and any(sign in self.text for sign in signs)


class Adb(NamedTuple):
    program: str
    serial: str
    timeout: float

    def shell(self, *words: str | int, timeout: float | None = None) -> Reply:
        return self._run(["shell", shlex.join(map(str, words))], timeout)

    def pull(self, remote: str, local: Path) -> Reply:
        # Unlike `shell cat`, this passes through no terminal that would rewrite line feeds.
        return self._run(["pull", remote, str(local.absolute())], None)

    def _run(self, arguments: list[str], timeout: float | None) -> Reply:
        reply = _call(self.program, ["-s", self.serial], arguments, timeout or self.timeout)
        if reply.says_device_is_lost(self.serial):
            raise DeviceLostError(self.serial, "the device is no longer connected", "Reconnect it")
        return reply


def connect(serial: str | None, timeout: float) -> Adb:
    """Asks for the device's state first, since a shell on an unauthorized one can block."""
    program = _find_program()
    listing = _call(program, [], ["devices"], timeout)
    if listing.status:
        raise InputError("adb", f"`adb devices` failed: {listing.reason}", "Check that adb works")
    states = dict(line.split("\t", 1) for line in listing.text.splitlines() if "\t" in line)
    serial = serial or os.environ.get("ANDROID_SERIAL")
    if not states:
        raise InputError("adb", "no device is connected", "Connect one, and turn on USB debugging")
    if not serial and len(states) > 1:
        raise UsageError(f"{len(states)} devices are connected. Give --serial one of: {', '.join(states)}.")
    serial = serial or next(iter(states))
    if serial not in states:
        raise UsageError(f"no device {serial} is connected. Give --serial one of: {', '.join(states)}.")
    state = states[serial].partition(" (")[0].partition(";")[0].strip()
    if state != "device":
        advice = _ADVICE_BY_STATE.get(state, "Boot it into Android")
        raise InputError(serial, f"adb gives the device's state as {state}", advice)
    return Adb(program, serial, timeout)


def _find_program() -> str:
    homes = filter(None, map(os.environ.get, ("ANDROID_HOME", "ANDROID_SDK_ROOT")))
    for folders in (None, *(Path(home, "platform-tools") for home in homes)):
        if program := shutil.which("adb", path=folders):
            return program
    raise UsageError("adb is not installed. Put Android's platform-tools on PATH, or set ANDROID_HOME.")


def _call(program: str, options: list[str], arguments: list[str], timeout: float) -> Reply:
    # Into a file, since the server that adb may start would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            finished = subprocess.run(
                [program, *options, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            cause = f"`adb {arguments[0]}` did not finish in {timeout:g} s"
            raise AdbTimeoutError("adb", cause, "Check the connection, or raise --timeout") from None
        except OSError as error:
            raise UsageError(f"{program} cannot be run: {cause_of(error)}.") from error
        output.seek(0)
        return Reply(finished.returncode, output.read().decode(errors="replace").replace("\r", ""))
