import json
import os
import sys

import pytest

from artdump.adb import client, dumping
from dumpbuilder.perfetto import graph_packets, process_tree
from tests.support import ROOT
from tests.support.built_device import process


@pytest.fixture(autouse=True)
def only_the_stand_in(tmp_path, monkeypatch):
    """So that no test can find a real adb."""
    for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_SERIAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "phone"))
    monkeypatch.setenv("STAND_IN_PHONE", str(tmp_path / "phone"))
    monkeypatch.setattr(dumping, "_SECONDS_BETWEEN_POLLS", 0)
    monkeypatch.setattr(client, "_SECONDS_BETWEEN_LOOKS", 0.1)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def phone(tmp_path):
    def plug_in(apps, sdk=34, devices=None, **facts):
        """`apps` are names, or names and users, with the trap that each plays. Their pids count from 100."""
        home = tmp_path / "phone"
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        script = (ROOT / "tests/support/stand_in_adb.py").read_text()
        (home / "adb").write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{script}")
        (home / "adb").chmod(0o755)
        listed = {}
        for pid, (app, trap) in enumerate(apps.items(), 100):
            name, user = (app, 0) if isinstance(app, str) else app
            listed[pid] = {"name": name, "user": user, "trap": trap}
        devices = {"A1": "device"} if devices is None else devices
        (home / "phone.json").write_text(json.dumps({"sdk": sdk, "devices": devices, "apps": listed} | facts))
        names = process_tree({pid: app["name"] for pid, app in listed.items()})
        (home / "names.pftrace").write_bytes(names)
        for pid in listed:
            heap = process(nodes=pid)
            heap.write(home / f"{pid}.hprof")
            packets = graph_packets(heap, pid, packet_bytes=500)
            (home / f"{pid}.pftrace").write_bytes(b"".join(packets))
            (home / f"{pid}-cut.pftrace").write_bytes(b"".join(packets[:-1]))
        return home

    return plug_in
