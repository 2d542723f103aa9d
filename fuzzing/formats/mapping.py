"""R8 mappings, in each encoding that an editor or a shell may have given them."""

import gzip
import re
from functools import cache
from pathlib import Path
from random import Random

from artdump_parsers.mapping import read_mapping
from fuzzing.anatomy import Anatomy, Number, Span
from fuzzing.cases import Specimen, Specimens
from fuzzing.formats.hprof import with_stack
from fuzzing.heaps import small_heap
from fuzzing.reading import read_heap

_MAPPING = b"""\
# compiler: R8
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
app.Node -> a.a:
# {"id":"sourceFile","fileName":"Node.kt"}
    app.Node next -> a
    java.util.Map app.Moved.index -> b
    long count -> b
    byte flags -> c
    1:3:void link(app.Node,int):10:12 -> a
      # {"id":"com.android.tools.r8.synthesized"}
    4:4:int app.Other.inlined():7 -> a
    4:4:void link(app.Node,int):13 -> a
    void unlink() -> b
app.MainActivity -> app.Main:
    5:9:void onCreate(android.os.Bundle) -> onCreate
app.Outer$Listener -> app.Listener: # kept
app.Gone -> R8$$REMOVED$$CLASS$$0:
"""
_ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def specimens() -> Specimens:
    return [
        cache(lambda: Specimen("mapping", "mapping.txt", dissect(_MAPPING), _read, finish=_at_times_recoded))
    ]


def dissect(data: bytes) -> Anatomy:
    anatomy = Anatomy(data)
    for line in re.finditer(rb".*\n", data):
        anatomy.records["member" if line[0].startswith(b" ") else "class"].append(Span(*line.span()))
    for digits in re.finditer(rb"(?<=[ :])\d+(?=[ :])", data):
        anatomy.numbers["line"].append(Number(*digits.span(), "decimal"))
    for name, pattern in (("name", rb"[\w.$]+"), ("line", rb"\d+"), ("mark", rb"->|[:()#\n]| +")):
        anatomy.texts[name] += [Span(*found.span()) for found in re.finditer(pattern, data)]
    return anatomy


def _at_times_recoded(data: bytes, rng: Random) -> bytes:
    match rng.randrange(10):
        case 0:
            return data.decode("latin-1").encode(rng.choice(_ENCODINGS))
        case 1:
            return data.replace(b"\n", rng.choice([b"\r\n", b"\r"]))
        case 2:
            return gzip.compress(data, mtime=0)
    return data


@cache
def _dump() -> bytes:
    return with_stack(small_heap().to_bytes())


def _read(path: Path, analyses: bool) -> bool:
    for mapped in read_mapping(path).classes.values():
        assert all(mapped.fields.values()), "a field has no clear name"
        for line in (None, 2, 4):
            mapped.frame("a", line)
    if analyses:
        dump = path.with_name("dump.hprof")
        dump.write_bytes(_dump())
        read_heap(dump, analyses, mapping=path)
    return True
