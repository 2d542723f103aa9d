"""Names a file that was taken for a heap dump, and says what to do. It never repeats the file's bytes."""

import codecs
import re

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import CAPTURE_ONE
from artdump_parsers.io import transit
from artdump_parsers.io.signatures import HPROF_MAGIC, is_tailored
from artdump_parsers.io.text import decode_text
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.plurals import counted

Verdict = tuple[str, str]
"""A cause, and advice."""

_UNPACK = "Unpack it first"
_CHUNK = 1 << 22

_BY_MAGIC = {
    b"\x7fELF": ("a native program, library or core file", CAPTURE_ONE),
    b"\xca\xfe\xba\xbe": ("a Java class file", CAPTURE_ONE),
    b"dex\n": ("a dex file", "Give it with --dex, beside the image whose classes it names"),
    b"vdex": ("a vdex file", "Give it with --dex, beside the image whose classes it names"),
    b"\x89PNG": ("a PNG picture", CAPTURE_ONE),
    b"\xff\xd8\xff": ("a JPEG picture", CAPTURE_ONE),
    b"%PDF": ("a PDF document", CAPTURE_ONE),
    b"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    b"Rar!": ("a RAR archive", _UNPACK),
    b"\x04\x22\x4d\x18": ("LZ4 data", _UNPACK),
    b"\0\5\x16\7": ("the metadata that macOS keeps beside a file", "Name the file without the leading `._`"),
    b"\0\x12portable heap dump": ("an OpenJ9 portable heap dump", "Open it with Eclipse MAT"),
    b"FLR\0": ("a Java Flight Recorder file", "Dump the heap with `jcmd PID GC.heap_dump FILE`"),
    b"SLOW": ("a method trace", CAPTURE_ONE),
    b"*version\n": ("a method trace", CAPTURE_ONE),
    b"PERFILE2": ("a CPU profile", CAPTURE_ONE),
    b"SIMPLEPERF": ("a CPU profile", CAPTURE_ONE),
}

_BY_TEXT = {
    r"\AAndroid Native Heap Dump": (
        "a native heap dump (`am dumpheap -n`)",
        "Capture it again without -n, or read this one with native_heapdump_viewer.py",
    ),
    r"\Aversion https://git-lfs": ("a Git LFS pointer", "Fetch the file itself with `git lfs pull`"),
    r"\A# compiler: |^[\w$.-]+ -> [\w$.-]+:\s*$": (
        "an R8 or ProGuard mapping",
        "Name the dump instead, and give this file with --mapping",
    ),
    r"\A(SkFWQSBQUk9GSUxF|H4sI)": ("Base64 text", "Decode it first, with `base64 -d`"),
    r"^== dumpstate: ": ("a bugreport", CAPTURE_ONE),
    r"^HEAP ANALYSIS (RESULT|FAILED)": ("LeakCanary's report", "Share the heap dump itself from LeakCanary"),
    r"\*\* MEMINFO in pid": ("a report from `dumpsys meminfo`", CAPTURE_ONE),
    r'\A\{"snapshot":': ("a JavaScript heap snapshot", "Open it with Chrome's DevTools"),
    r"(?i)\A\s*<(!doctype html|html|\?xml)": (
        "a web page",
        "Download it again, signed in and by its direct link",
    ),
    r"\A\s*[{\[]\s*[\"{]": ("JSON", "If it is a tool's report, name the dump from which that was made"),
    r"(?i)not debuggable": (
        "an error message (the app is not debuggable)",
        "Install a debuggable build, and capture it again",
    ),
    r"(?i)permission denied": (
        "an error message (permission denied)",
        "Copy an app's own file with `adb exec-out run-as PACKAGE cat FILE`",
    ),
    r"(?i)no such file": (
        "an error message (no such file)",
        "Check the path on the device, and copy it again",
    ),
    r"(?i)unknown (process|package)": (
        "an error message (no such process or package)",
        "Check the name, start the app, and capture it again",
    ),
    r"(?i)no devices|device (offline|unauthorized)|more than one device|device .*not found": (
        "an error message (adb has no device to use)",
        "Check `adb devices`, and copy it again",
    ),
}

_FIRST_BYTES_OF_INPUTS = re.compile(rb"art\n\d{3}\0|\x1f\x8b\x08|\xfd7zXZ\0|PK\x03\x04|\(\xb5/\xfd|BZh\d1AY")
# How a file begins that PowerShell wrote, whether it was given text or a dump.
_POWERSHELL_MAGICS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, "JAVA".encode("utf-16-le"))
_SEARCHED_CHARACTERS = 4096


def what_is(data: Bytes) -> Verdict:
    """For a file that no parser knows."""
    head = data[: transit.MOST_TEXT_AHEAD].tobytes()
    if not head:
        cause = "the file is empty, as a refused or unfinished capture leaves it"
        return cause, "Check that the app is debuggable and the device has room, and capture it again"
    if not any(data[start : start + _CHUNK].any() for start in range(0, len(data), _CHUNK)):
        cause = (
            f"the file is only zeros, {counted(len(data), 'byte')} of them, as an unfinished copy leaves it"
        )
        return cause, "Copy it again"
    if known := next((each for magic, each in _BY_MAGIC.items() if head.startswith(magic)), None):
        return _is_instead(*known)
    if head.startswith(_POWERSHELL_MAGICS) or transit.is_text(head):
        text = decode_text(head, "replace")
        if not transit.is_text(text.encode()):
            return transit.REENCODED
        text = text[:_SEARCHED_CHARACTERS]
        known = next((each for pattern, each in _BY_TEXT.items() if re.search(pattern, text, re.M)), None)
        return _is_instead(*known or ("text", f"Read it, since it may be an error message. {CAPTURE_ONE}"))
    if damage := damage_in_transit(data):
        return damage
    if skipped := _text_ahead_of_an_input(head):
        cause = f"its data comes after {counted(skipped, 'byte')} of text, such as a warning from adb"
        return cause, f"Remove them with `tail -c +{skipped + 1}`, or copy it again with `adb pull`"
    if (start := head.find(HPROF_MAGIC)) > 0:
        cause = f"there is an HPROF header at byte {start:,}, after data of an unknown kind"
        return cause, f"Unpack it with the tool that made it, or try `tail -c +{start + 1}`"
    return "this is not a Java heap dump", CAPTURE_ONE


def damage_in_transit(data: Bytes) -> Verdict | None:
    """For a binary file that cannot be read."""
    if transit.is_text(data[: transit.MOST_TEXT_AHEAD].tobytes()):
        return None
    if transit.is_reencoded(data):
        return transit.REENCODED
    returns, line_feeds = transit.added_returns(data)
    if line_feeds < transit.FEWEST_LINE_FEEDS:
        return None
    return (
        f"each LF byte in it was turned into {'CR ' * returns}LF, as by `adb shell cat`",
        transit.COPY_AS_BINARY,
    )


def _is_instead(what: str, advice: str) -> Verdict:
    return f"this is {what}, not a Java heap dump", advice


def _text_ahead_of_an_input(head: bytes) -> int:
    """A message ends with its line, and a byte order mark by itself."""
    text = head[: transit.text_length(head)]
    starts = [found.end() for found in re.finditer(rb"\n|\A\xef\xbb\xbf", text)]
    for start in starts[-4:]:
        rest = head[start : start + 512]
        if _FIRST_BYTES_OF_INPUTS.match(rest) or is_tailored(rest) or is_trace(rest):
            return start
    return 0
