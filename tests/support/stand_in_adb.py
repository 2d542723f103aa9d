"""Plays adb and a phone, from the folder in STAND_IN_PHONE. It reaches no device and no port.

It behaves as ActivityManagerShellCommand.runDumpHeap, ActivityThread.handleDumpHeap, ART's hprof.cc and
Perfetto's java_hprof_producer.cc do.
"""

import json
import os
import re
import shlex
import sys
import time
from pathlib import Path

HOME = Path(os.environ["STAND_IN_PHONE"])
PHONE = json.loads((HOME / "phone.json").read_text())
SDK, APPS, STORAGE = PHONE["sdk"], PHONE["apps"], HOME / "tmp"
TRACES = "/data/misc/perfetto-traces"


def say(text, status=0):
    # Before Android 7 a shell is a terminal, and passes no exit status on.
    sys.stdout.write(text.replace("\n", "\r\n") if SDK < 24 else text)
    sys.exit(0 if SDK < 24 else status)


def stored(remote):
    folder, _, name = remote.rpartition("/")
    assert folder == (TRACES if name.endswith(".pftrace") else "/data/local/tmp")
    return STORAGE / name


def ps(*options):
    rows = [("root", 1, 0, "S init"), ("root", 50, 1, "S zygote64"), ("root", 52, 50, "S usap64")]
    rows += [("webview_zygote", 51, 50, "S webview_zygote")]
    rows += [("system", 60, 1, "S android.hardware.health@2.0-service")]
    rows += [tuple(row) for row in PHONE.get("other_processes", ())]
    for pid, app in APPS.items():
        account, parent = f"u{app['user']}_a{pid}", 50
        if app["trap"] == "wrapped":
            parent = int(pid) + 1000
            rows.append((account, parent, 50, "S sh" if SDK >= 26 else "S /system/bin/sh"))
        if not (HOME / f"died-{pid}").exists():
            rows.append((account, pid, parent, f"S {app['name']}"))
        elif app["trap"] == "zombie":
            rows.append((account, pid, parent, f"Z [{app['name']}]"))
    rows = rows if options == (("-A",) if SDK >= 26 else ()) else []
    lines = [f"{account} {pid} {parent} 9 9 0 0 {rest}\n" for account, pid, parent, rest in rows]
    say("USER PID PPID VSZ RSS WCHAN ADDR S NAME\n" + "".join(lines))


def dumpheap(*arguments):
    *options, pid, remote = arguments
    for option, since in (("-g", 27), ("-b", 35)):
        if option in options and since > SDK:
            say(f"Error: Unknown option: {option}\n", 255)
    trap, file, waits = APPS[pid]["trap"] if pid in APPS else "error", stored(remote), SDK >= 29
    file.write_bytes(b"")
    if trap in ("release", "profileable", "error"):
        refusal = "SecurityException: Process not debuggable: x"
        refusal = f"IllegalArgumentException: Unknown process: {pid}" if trap == "error" else refusal
        say(f"\nException occurred while executing:\njava.lang.{refusal}\n\tat com.android.server\n", 255)
    if waits:
        print(f"File: {remote}\nWaiting for dump to finish...", flush=True)
    dump = (HOME / f"{pid}.hprof").read_bytes()
    if trap == "pauses" and not waits:
        (HOME / "rest").write_bytes(dump[len(dump) // 2 :])
        dump = dump[: len(dump) // 2]
    # ART empties a file that it cannot write in full, and the app reports back all the same.
    length = {"blocked": 0, "disk_full": 0, "cut": -40, "dies": -40, "zombie": -40}.get(trap)
    file.write_bytes(dump[:length])
    if trap in ("dies", "zombie"):
        (HOME / f"died-{pid}").touch()
    if trap in ("bad_cable", "unplugs"):
        (HOME / trap).touch()
    # Nothing but the app's own report ends the wait.
    if waits and trap in ("dies", "zombie", "blocked"):
        time.sleep(100)
    say("", 255 if trap in ("unplugs", "reconnects") else 0)


def perfetto(config_path, remote):
    if config_path != "-" or not remote.startswith(f"{TRACES}/"):
        say("Could not open it (errno: 13, Permission denied)\n", 1)
    config = sys.stdin.read()
    (HOME / "config").write_text(config)
    stored(remote).write_bytes(b"")
    if PHONE.get("tracing_is_off"):
        say("perfetto_cmd.cc:1 Could not connect to the traced socket\n", 1)
    if (HOME / "recorded.pftrace").exists():
        (HOME / "recorded.pftrace").rename(stored(remote))
        say("")
    trace = (HOME / "names.pftrace").read_bytes() if '"linux.process_stats"' in config else b""
    for pid in re.findall(r"\bpid: (\d+)", config) if '"android.java_hprof"' in config else ():
        trap = APPS[pid]["trap"]
        if trap == "reconnects":
            say("Connected to the Perfetto traced service\n", 255)
        if trap == "dies":
            (HOME / f"died-{pid}").touch()
        # One that may not be profiled, or cannot answer, is passed over in silence.
        elif trap not in ("release", "frozen"):
            trace += (HOME / f"{pid}{'-cut' * (trap == 'cut')}.pftrace").read_bytes()
    stored(remote).write_bytes(trace[: PHONE.get("free_bytes")])
    say("Trace written into the output file\n")


def pull(remote, local):
    data = stored(remote).read_bytes()
    if (HOME / "bad_cable").exists():
        (HOME / "bad_cable").unlink()
        data = data[:-9]
    # As adb does, whatever mode a file of that name had.
    Path(local).unlink(missing_ok=True)
    Path(local).write_bytes(data)
    Path(local).chmod(0o644)
    (HOME / "pulled_into_mode").write_text(f"{Path(local).parent.stat().st_mode & 0o777:o}")
    # The dump goes on only once its first half has been taken for the whole.
    if (HOME / "rest").exists():
        stored(remote).write_bytes(data + (HOME / "rest").read_bytes())
        (HOME / "rest").unlink()


def shell(line):
    match shlex.split(line):
        case ["getprop"]:
            release = {19: "4.4", 29: "10"}.get(SDK, "14")
            facts = {"version.sdk": SDK, "version.release": release, "fingerprint": "maker/phone:14/1"}
            facts = {f"ro.build.{key}": value for key, value in facts.items()} | PHONE.get("properties", {})
            say("".join(f"[{key}]: [{value}]\n" for key, value in facts.items()))
        case ["getconf", "PAGE_SIZE"] if "page_size" in PHONE:
            say(f"{PHONE['page_size']}\n")
        case ["logcat", "-d", "-b", "main", "-v", "brief", *search] if SDK >= 24 or not search:
            lines = [line for line in PHONE.get("log", ()) if not search or re.search(search[1], line)]
            say("--------- beginning of main\n" + "".join(f"{line}\n" for line in lines))
        case ["perfetto", "--txt", "-c", config_path, "-o", remote] if SDK >= 29:
            perfetto(config_path, remote)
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
        devices = {} if (HOME / "unplugs").exists() else PHONE["devices"]
        say("List of devices attached\n" + "".join(f"{a}\t{b}\n" for a, b in devices.items()) + "\n")
    case ["-s", serial, *_] if (HOME / "unplugs").exists():
        sys.exit(f"adb: device '{serial}' not found")
    case ["-s", _, *words] if " ".join(words).startswith(PHONE.get("unplugged_during", "never")):
        # A call that is under way ends with no word of why.
        (HOME / "unplugs").touch()
        say("", 255)
    case ["-s", _, "shell", line]:
        shell(line)
    case ["-s", _, "pull", remote, local]:
        pull(remote, local)
    case _:
        sys.exit("adb: unknown command")
