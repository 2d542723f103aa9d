"""Reads a well-formed HPROF file with Construct alone, one record at a time."""

from io import BytesIO
from types import SimpleNamespace

from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, HeapId, SubTag, Tag, records_for

SPACES = {HeapId.DEFAULT: "app", HeapId.APP: "app", HeapId.ZYGOTE: "zygote", HeapId.IMAGE: "image"}

DESCRIPTORS = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
}


def read(data, snapshot=1):
    """The file's names, and the objects and roots of one snapshot, counted from 1."""
    stream = BytesIO(data)
    header = FILE_HEADER.parse_stream(stream)
    declared = records_for(header.id_size)
    strings = {}
    name_ids = {}
    snapshots = []  # for each snapshot, the bodies of its segments
    in_segments = False
    while stream.tell() < len(data):
        record = RECORD_HEADER.parse_stream(stream)
        body = stream.read(record.length)
        if record.tag == Tag.STRING:
            string = declared.bodies[Tag.STRING].parse(body)
            strings[string.id] = decode(string.text)
        elif record.tag == Tag.LOAD_CLASS:
            loaded = declared.bodies[Tag.LOAD_CLASS].parse(body)
            name_ids[loaded.id] = loaded.name
        elif record.tag == Tag.HEAP_DUMP:
            snapshots.append([body])
            in_segments = False
        elif record.tag == Tag.HEAP_DUMP_SEGMENT:
            if not in_segments:
                snapshots.append([])
            snapshots[-1].append(body)
            in_segments = True
        elif record.tag == Tag.HEAP_DUMP_END:
            in_segments = False

    assert 1 <= snapshot <= len(snapshots), f"no snapshot {snapshot} among {len(snapshots)}"
    records, roots = read_snapshot(snapshots[snapshot - 1], declared)
    return SimpleNamespace(
        version=header.version,
        id_size=header.id_size,
        snapshots=len(snapshots),
        strings=strings,
        class_names={class_id: source_name(strings[name]) for class_id, name in name_ids.items()},
        records=records,
        roots=roots,
    )


def read_snapshot(segments, declared):
    records = {}
    roots = []
    space = "app"
    for segment in segments:
        stream = BytesIO(segment)
        while stream.tell() < len(segment):
            tag = SubTag(stream.read(1)[0])
            record = declared.sub_records[tag].parse_stream(stream)
            if tag == SubTag.HEAP_DUMP_INFO:
                space = SPACES[record.heap]
            elif tag.name.startswith("ROOT_"):
                roots.append((tag, record.id, record.get("thread"), record.get("frame")))
            elif tag != SubTag.UNREACHABLE:
                record.tag = tag
                record.space = space
                records.setdefault(record.id, record)
    return records, roots


def decode(text):
    """Modified UTF-8 spells NUL in two bytes, and each half of a surrogate pair on its own."""
    halves = text.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
    joined = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return joined.encode(errors="backslashreplace").decode()


def source_name(name):
    """`[[Ljava/lang/String;` as `java.lang.String[][]`."""
    element = name.lstrip("[")
    dimensions = len(name) - len(element)
    if dimensions:
        element = DESCRIPTORS.get(element) or element.removeprefix("L").removesuffix(";")
    return element.replace("/", ".") + "[]" * dimensions
