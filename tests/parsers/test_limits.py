"""Inputs past the limits, heaps of extreme shapes, and a machine that runs out of memory or space."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from types import SimpleNamespace

import pytest

import artdump
from artdump.cli.main import cli
from artdump_parsers import limits
from artdump_parsers.io import scratch
from artdump_parsers.io.decompression import zstd_module
from artdump_parsers.io.signatures import HPROF_MAGIC
from dumpbuilder import Dump
from tests.device.test_device_sharing import survey
from tests.parsers.io.test_archives import tarred, zipped
from tests.support import extreme_heaps
from tests.support.built_device import process

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits that are enforced")
ARGUMENTS = {
    "redact": "D -o out",
    "diff": "D D",
    "path": "D Object",
    "show": "D 0x100",
    "layout": "--dump D",
    "report": "D -o page.html",
    "export": "D -o tables --format csv",
}


def capped(arguments, folder, **caps):
    """Runs Python under resource limits, such as AS=bytes and CPU=seconds."""
    import resource

    def set_caps():
        for name, cap in (caps | {"CORE": 0}).items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (cap, cap))

    command, env = [sys.executable, *map(str, arguments)], os.environ | {"TMPDIR": str(folder)}
    return subprocess.run(command, preexec_fn=set_caps, env=env, capture_output=True, text=True, check=False)


def long_name(length):
    dump = Dump()
    dump.root(dump.new(dump.define("a" * length)))
    return dump.to_bytes()


def long_field(length):
    dump = Dump()
    dump.root(dump.new(dump.define("app.Node", fields={"f" * length: "int"})))
    return dump.to_bytes()


@pytest.mark.parametrize(
    ("data", "flag", "needed"),
    [
        (gzip.compress(extreme_heaps.wide(3)), "--max-unpacked", len(extreme_heaps.wide(3))),
        (zipped({"a": extreme_heaps.wide(3)}), "--max-unpacked", len(extreme_heaps.wide(3))),
        # Three classes with an instance each, Object, Object[] and the array that holds them.
        (extreme_heaps.wide(3), "--max-objects", 9),
        (extreme_heaps.chain(7), "--max-depth", 7),
        (long_name(300), "--max-name-length", 300),
        (long_field(300), "--max-name-length", 300),
    ],
    ids=["gzip", "zip", "objects", "depth", "class name", "field name"],
)
def test_a_limit_is_exact_and_names_its_flag(run, tmp_path, data, flag, needed):
    (tmp_path / "dump").write_bytes(data)
    assert run("classes", tmp_path / "dump", flag, needed).status == 0
    refused = run("classes", tmp_path / "dump", flag, needed - 1)
    (line,) = refused.err.splitlines()
    assert (refused.status, refused.out) == (3, "")
    assert line.endswith(f"raise {flag}.")
    assert f"{needed - 1:,}" in line


@pytest.mark.parametrize("data", [extreme_heaps.chain(1001), long_name(4097)], ids=["depth", "name"])
def test_the_defaults_apply_unless_raised(load, data):
    assert load(data, limits=artdump.Limits(max_depth=1001, max_name_length=4097)).complete
    with pytest.raises(artdump.InputError, match=r"the limit is (1,000|4,096)"):
        load(data)


@pytest.mark.parametrize("command", sorted(cli.commands.keys() - {"capture"}))
def test_every_command_that_reads_a_dump_keeps_the_limits(run, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "D").write_bytes(gzip.compress(extreme_heaps.wide(30)))
    # For `device`, it is the worker that unpacks.
    refused = run(command, *ARGUMENTS.get(command, "D").split(), "--max-unpacked", "1K")
    assert refused.status == 3
    assert "limit of 1,024 bytes" in refused.err


@pytest.mark.parametrize(("text", "size"), [("1.5kb", "1,500"), ("2 KiB", "2,048"), ("0.001M", "1,049")])
def test_sizes(run, tmp_path, text, size):
    (tmp_path / "D").write_bytes(gzip.compress(bytes(5000)))
    assert f"limit of {size} bytes" in run("classes", tmp_path / "D", "--max-unpacked", text).err


def test_a_limit_that_cannot_be_used(run, load):
    assert run("classes", "D", "--max-unpacked", "lots").status == 2
    with pytest.raises(artdump.UsageError, match="max_depth"):
        artdump.Limits(max_depth=0)
    with pytest.raises(artdump.UsageError, match=r"artdump\.Limits"):
        load(b"", limits={"max_depth": 5})


def test_the_files_of_an_archive_count_together(tmp_path):
    data, second, third = (process(name).to_bytes() for name in "abc")
    (tmp_path / "device.zip").write_bytes(zipped({"a": data, "in.zip": zipped({"b": second, "c": third})}))
    with limits.applied(artdump.Limits(max_unpacked=len(data) * 5 // 2)):
        result = survey(tmp_path / "device.zip")
    assert (len(result.processes), result.complete) == (2, False)
    assert "--max-unpacked" in result.failures.error[0]


@linux_only
def test_what_would_fill_the_disk_is_refused_within_small_means(tmp_path):
    head, zeros = HPROF_MAGIC + b"1.0.3\0", bytes(1 << 22)
    (tmp_path / "gzip").write_bytes(gzip.compress(head) + gzip.compress(zeros) * 1024)
    (tmp_path / "bzip2").write_bytes(bz2.compress(head) + bz2.compress(zeros) * 16_384)
    stated = io.BytesIO()
    with zipfile.ZipFile(stated, "w") as archive:
        archive.writestr("app.hprof", head)
        archive.getinfo("app.hprof").file_size = 64 << 30
    (tmp_path / "zip").write_bytes(stated.getvalue())
    script = """if True:
        import sys
        from artdump.cli.main import run
        for name, *flags in ("gzip", "--max-unpacked=40M"), ("bzip2", "--max-unpacked=9M"), ("zip",):
            print(run(["analyze", f"{sys.argv[1]}/{name}", *flags]))
    """
    done = capped(["-c", script, tmp_path], tmp_path, AS=2 << 30, CPU=30, FSIZE=100 << 20)
    assert done.stdout.split() == ["3"] * 3
    assert [line.endswith("raise --max-unpacked.") for line in done.stderr.splitlines()] == [True] * 3
    assert "34,359,738,368 bytes" in done.stderr


@linux_only
@pytest.mark.parametrize("megabytes", [100, 200])
def test_too_little_memory_to_start_is_a_message(tmp_path, megabytes):
    path = process().write(tmp_path / "app.hprof")
    done = capped(["-m", "artdump", "analyze", path], tmp_path, AS=megabytes << 20)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "not enough memory" in line) == (3, True)


@linux_only
def test_too_little_room_to_map_or_to_unpack_is_a_message(tmp_path):
    with process().write(tmp_path / "large").open("ab") as file:
        file.truncate(8 << 30)
    (tmp_path / "packed").write_bytes(gzip.compress(HPROF_MAGIC + bytes(1 << 21)))
    (tmp_path / "device.zip").write_bytes(zipped({"a.hprof": HPROF_MAGIC + bytes(1 << 21)}))
    script = """if True:
        import sys
        from artdump.cli.main import run
        for command, name in ("analyze", "large"), ("analyze", "packed"), ("device", "device.zip"):
            print(run([command, f"{sys.argv[1]}/{name}"]))
    """
    done = capped(["-c", script, tmp_path], tmp_path, AS=4 << 30, FSIZE=1 << 20)
    unmapped, *unpacked = done.stderr.splitlines()
    assert done.stdout.split() == ["3"] * 3
    assert "not enough memory" in unmapped
    assert [f"scratch space in {tmp_path}: file too large" in line for line in unpacked] == [True] * 2
    assert sorted(each.name for each in tmp_path.iterdir()) == ["device.zip", "large", "packed"]


def test_a_thread_that_cannot_start_is_a_message(run, tmp_path, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    done = run("device", process().write(tmp_path / "app.hprof"))
    assert (done.status, "not enough memory" in done.err) == (3, True)


def test_a_library_that_a_worker_cannot_map_is_a_lack_of_memory(tmp_path, monkeypatch):
    def refuse(*_):
        raise ImportError("libllvmlite.so: failed to map segment from shared object")

    monkeypatch.setattr("artdump.device.reduction.HeapModel", refuse)
    with pytest.raises(artdump.InputError, match="not enough memory for it"):
        survey(process().write(tmp_path / "app.hprof"))


@pytest.mark.parametrize("command", ["analyze", "device"])
def test_no_scratch_folder_is_a_message(run, tmp_path, monkeypatch, command):
    (tmp_path / "packed").write_bytes(gzip.compress(process().to_bytes()))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    done = run(command, tmp_path / "packed")
    assert (done.status, done.err.endswith("set TMPDIR to another folder.\n")) == (3, True)


@linux_only
def test_extreme_shapes_take_neither_quadratic_time_nor_quadratic_memory(tmp_path):
    size = 12_000
    for shape in extreme_heaps.SHAPES:
        (tmp_path / shape.__name__).write_bytes(shape(size))
    script = """if True:
        import pathlib, resource, sys, time
        import artdump
        from tests.support.extreme_heaps import wide
        def use(path):
            heap = artdump.load(path, limits=artdump.Limits(max_depth=10**6))
            heap.analyze(), heap.owners()
            return heap.classes().instances.sum()
        folder = pathlib.Path(sys.argv[1])
        # Whatever must be compiled is, before the cap on time is set.
        (folder / "first").write_bytes(wide(3))
        use(folder / "first")
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 30,) * 2)
        for name in sys.argv[2:]:
            print(use(folder / name))
    """
    names = [shape.__name__ for shape in extreme_heaps.SHAPES]
    done = capped(["-c", script, tmp_path, *names], tmp_path, AS=2 << 30)
    assert done.returncode == 0, done.stderr
    # Besides its own records, each has two classes and an array.
    assert [int(count) >= size + 3 for count in done.stdout.split()] == [True] * len(names)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_dump_among_many_files(load, pack):
    files = {f"logs/{number}.txt": b"" for number in range(300)}
    assert load(pack(files | {"app": process().to_bytes()})).complete


PACKERS = {"xz": lzma.compress, "zstd": zstd_module().compress, "zip": lambda data: zipped({"a": data})}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_a_stated_size_is_refused_before_anything_is_unpacked(load, monkeypatch, pack):
    data = extreme_heaps.wide(3)
    packed, size = pack(data), len(data)
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: SimpleNamespace(free=size))
    assert load(packed, limits=artdump.Limits(max_unpacked=size)).complete
    monkeypatch.setattr(scratch, "_LARGEST_COPY", 0)
    monkeypatch.delattr(tempfile, "TemporaryFile")
    with pytest.raises(artdump.InputError, match="raise --max-unpacked"):
        load(packed, limits=artdump.Limits(max_unpacked=size - 1))
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: SimpleNamespace(free=size - 1))
    with pytest.raises(
        artdump.InputError, match=f"unpacks to {size:,} bytes, and only {size - 1:,} are free"
    ):
        load(packed)
