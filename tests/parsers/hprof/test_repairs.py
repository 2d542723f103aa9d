"""Files that a shell changed on their way, and files that are no dump at all."""

import codecs
import gzip
import io
import re
import zipfile

import pytest

import artdump
from artdump_parsers.io import transit
from dumpbuilder import Dump
from dumpbuilder.hprof import shrink
from dumpbuilder.perfetto import to_trace

DUMP = Dump()
for _text in ("one\ntwo", "as on Windows\r\n", "\r\r\n\n"):
    DUMP.root(DUMP.string(_text))
DATA = DUMP.to_bytes()
TRACE = to_trace(DUMP)
PACKED = gzip.compress(DATA, mtime=0)
IMAGE = b"art\n085\0" + bytes(range(256)) * 4
WARNING = b"WARNING: linker: libdvm.so has text relocations.\r\n"


def through_a_terminal(data, times=1):
    return data.replace(b"\n", b"\r" * times + b"\n")


def zipped(*names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in names:
            archive.writestr(name, "content")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "notes"),
    [
        (WARNING + DATA, ["skipped 50 bytes of text"]),
        (codecs.BOM_UTF8 + DATA, ["skipped 3 bytes"]),
        (b"run-as: not a JAVA PROFILE 1.0.3 file\n" * 40 + DATA, ["skipped 1,520 bytes"]),
        (through_a_terminal(DATA), ["to CR LF"]),
        (through_a_terminal(DATA, 2), ["to CR CR LF"]),
        (WARNING + through_a_terminal(DATA), ["skipped 50 bytes", "to CR LF"]),
        (gzip.compress(through_a_terminal(DATA)), ["to CR LF"]),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else "",
)
def test_a_repair_gives_the_original_bytes(load, monkeypatch, content, notes):
    monkeypatch.setattr(transit, "_CHUNK", 97)
    heap = load(content)
    assert heap.complete
    assert heap._session.heap.snapshot.contents.dump.data.tobytes() == DATA
    assert all(note in warning for note, warning in zip(notes, heap.warnings, strict=True))


def test_a_repaired_dump_may_also_be_cut(load):
    heap = load(through_a_terminal(DATA[:-20]))
    assert not heap.complete
    assert heap.classes().equals(load(DATA[:-20]).classes())


@pytest.mark.parametrize(
    "shrunk", [shrink.koom(DATA), shrink.tailor(DATA, packed=False)], ids=["KOOM", "Tailor"]
)
def test_a_shrunk_dump_is_repaired_too(load, shrunk):
    assert load(WARNING + through_a_terminal(shrunk)).classes().equals(load(shrunk).classes())


NAMED = {
    "only bare LFs changed": (
        re.sub(rb"(?<!\r)\n", b"\r\n", DATA),
        "cannot be undone for certain",
        "adb pull",
    ),
    "PowerShell 5": (DATA.decode("cp437").encode("utf-16"), "PowerShell", "adb pull"),
    "PowerShell 7": (DATA.decode(errors="replace").encode(), "PowerShell", "adb pull"),
    "Out-File as UTF-8": (DATA.decode("cp437").encode("utf-8-sig"), "PowerShell", "adb pull"),
    "Out-File as ASCII": (DATA.decode("cp437").encode("ascii", "replace"), "PowerShell", "adb pull"),
    "gzip in UTF-16": (PACKED.decode("cp437").encode("utf-16"), "PowerShell", "adb pull"),
    "gzip in UTF-8": (PACKED.decode(errors="replace").encode(), "PowerShell", "adb pull"),
    "trace in UTF-8": (TRACE.decode(errors="replace").encode(), "PowerShell", "adb pull"),
    "gzip with CR LF": (through_a_terminal(PACKED), "into CR LF", "adb pull"),
    "Tailor with CR LF": (through_a_terminal(shrink.tailor(DATA)), "into CR LF", "adb pull"),
    "Tailor's checksum": (shrink.tailor(DATA)[:-4] + b"1234", "damaged", "again"),
    "trace with CR LF": (through_a_terminal(TRACE), "into CR LF", "adb pull"),
    "image with CR CR LF": (through_a_terminal(IMAGE, 2), "into CR CR LF", "adb pull"),
    "gzip after text": (WARNING + PACKED, "50 bytes of text", "tail -c +51"),
    "trace after text": (WARNING + TRACE, "50 bytes of text", "tail -c +51"),
    "image after text": (WARNING + IMAGE, "50 bytes of text", "tail -c +51"),
    "dump after binary": (b"\1\2\3\4" + DATA, "header at byte 4", "tail -c +5"),
    "native": (b"Android Native Heap Dump v1.2\n\nTotal memory: 5\n", "native heap dump", "without -n"),
    "LFS": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer", "git lfs pull"),
    "R8 mapping": (b"# compiler: R8\n# compiler_version: 8\n", "mapping", "--mapping"),
    "mapping on Windows": (b"app.Main -> a.b:\r\n    int x -> a\r\n" * 3, "mapping", "--mapping"),
    "APK": (zipped("AndroidManifest.xml", "classes.dex"), "app's package", "artdump capture"),
    "bugreport": (zipped("main_entry.txt", "bugreport-x.txt"), "bugreport", "artdump capture"),
    "bugreport's text": (b"=====\n== dumpstate: 2026-01-01\n", "bugreport", "artdump capture"),
    "run-as": (b"run-as: package not debuggable: secret\n", "not debuggable", "debuggable build"),
    "cat in UTF-16": ("cat: secret: Permission denied\r\n".encode("utf-16"), "permission denied", "run-as"),
    "other text": (b"\x1b[31msecret\x1b[0m\n", "this is text", "error message"),
    "login page": (b"<!DOCTYPE html><title>secret</title>", "web page", "signed in"),
    "text HPROF": (b"JAVA PROFILE 1.0.1, created Mon Jan  1 2007\n", "text report", "format=b"),
    "zeros": (bytes(5000), "only zeros, 5,000 bytes", "Copy it again"),
    # One packet with a profile_packet, field 37.
    "heapprofd": (b"\x0a\x05\xaa\x02\x02\x30\x01", "no Java heap graph", "android.java_hprof"),
}


@pytest.mark.parametrize("case", NAMED)
def test_a_file_is_named_for_what_it_is(load, case):
    content, cause, advice = NAMED[case]
    with pytest.raises(artdump.InputError) as raised:
        load(content)
    assert cause in raised.value.cause
    assert advice in raised.value.advice
    assert str(raised.value).isprintable()
    assert "secret" not in str(raised.value)
