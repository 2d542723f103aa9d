"""Plays adb and a phone, from the folder in STAND_IN_PHONE. It reaches no device and no port."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

HOME = Path(os.environ["STAND_IN_PHONE"])
PHONE = json.loads((HOME / "phone.json").read_text())
SDK, STORAGE = PHONE["sdk"], HOME / "tmp"


def say(text, status=0):
    # Before Android 7 a shell is a terminal, and passes no exit status on.
    sys.stdout.write(text.replace("\n", "\r\n") if SDK < 24 else text)
    sys.exit(0 if SDK < 24 else status)


def stored(remote):
    folder, _, name = remote.rpartition("/")
    assert folder == "/data/local/tmp"
    return STORAGE / name


def ps(*options):
    rows = [(1, 0, "init"), (50, 1, "zygote64"), (51, 50, "webview_zygote"), (52, 50, "usap64")]
    rows += [(60, 1, "android.hardware.health@2.0-service")]
    rows += [
        (int(pid), 50, each["name"])
        for pid, each in PHONE["apps"].items()
        if not (HOME / f"died-{pid}").exists()
    ]
    rows = rows if options == (("-A",) if SDK >= 26 else ()) else []
    say(
        "USER PID PPID VSZ RSS WCHAN ADDR S NAME\n"
        + "".join(f"u0 {a} {b} 9 9 0 0 S {c}\n" for a, b, c in rows)
    )


def dumpheap(*arguments):
    *options, pid, remote = arguments
    for option, since in (("-g", 27), ("-b", 35)):
        if option in options and since > SDK:
            say(f"Error: Unknown option: {option}\n")
    trap, dump, file = PHONE["apps"][pid].get("trap"), (HOME / f"{pid}.hprof").read_bytes(), stored(remote)
    file.write_bytes(b"")
    if trap == "release":
        say(
            "\nException occurred while executing:\njava.lang.SecurityException: Process not debuggable: x\n",
            255,
        )
    if trap == "error":
        say(f"Error: Unknown process: {pid}\n")
    if trap == "hangs":
        time.sleep(60)
    if trap in ("dies", "unplugs"):
        (HOME / (f"died-{pid}" if trap == "dies" else "unplugged")).touch()
    if trap == "pauses":
        (HOME / "rest").write_bytes(dump[len(dump) // 2 :])
    if trap == "bad_cable":
        (HOME / "bad_cable").touch()
    file.write_bytes(dump[: len(dump) // 2] if trap in ("pauses", "dies", "stalls") else dump)
    say("Waiting for dump to finish...\n" if SDK >= 29 else "")


def pull(remote, local):
    data = stored(remote).read_bytes()
    if (HOME / "bad_cable").exists():
        (HOME / "bad_cable").unlink()
        data = data[:-9]
    Path(local).write_bytes(data)
    # The dump goes on only once its first half has been taken for the whole.
    if (HOME / "rest").exists():
        stored(remote).write_bytes(data + (HOME / "rest").read_bytes())
        (HOME / "rest").unlink()


def shell(line):
    match shlex.split(line):
        case ["getprop"]:
            facts = {"version.sdk": SDK, "version.release": "14", "fingerprint": "maker/phone:14/1"}
            say("".join(f"[ro.build.{key}]: [{value}]\n" for key, value in facts.items()))
        case ["ps", *options]:
            ps(*options)
        case ["am", "dumpheap", *arguments]:
            dumpheap(*arguments)
        case ["stat", "-c", "%s", remote] if SDK >= 23:
            say(f"{stored(remote).stat().st_size}\n")
        case ["ls", "-l", remote]:
            say(f"-rw-rw-rw- shell shell {stored(remote).stat().st_size} 2015-01-01 10:00 {remote}\n")
        case ["rm", "-f", remote]:
            stored(remote).unlink(missing_ok=True)
        case _:
            say("sh: not found\n", 127)


with (HOME / "calls").open("a") as log:
    print(*sys.argv[1:], file=log)
match sys.argv[1:]:
    case ["devices"]:
        say("List of devices attached\n" + "".join(f"{a}\t{b}\n" for a, b in PHONE["devices"].items()) + "\n")
    case ["-s", serial, *_] if (HOME / "unplugged").exists():
        sys.exit(f"adb: device '{serial}' not found")
    case ["-s", _, "shell", line]:
        shell(line)
    case ["-s", _, "pull", remote, local]:
        pull(remote, local)
    case _:
        sys.exit("adb: unknown command")
