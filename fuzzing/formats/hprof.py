"""HPROF files of every dialect."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from random import Random

from artdump_parsers.compute.structs import offset_of
from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, SubTag, Tag, records_for
from dumpbuilder import DIALECTS, RawDump, hprof_conv, several_snapshots
from dumpbuilder.hprof import shrink
from dumpbuilder.hprof.reading import HEAP_TAGS, SubRecord, sub_records, top_level_records
from fuzzing.anatomy import Anatomy, Number, Span
from fuzzing.cases import Specimen, Specimens
from fuzzing.heaps import small_heap, with_native_memory
from fuzzing.reading import read_heap

_HEADER = RECORD_HEADER.sizeof()
_WORD = 4
_FILE = "dump.hprof"
_ALTERATIONS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    "KOOM": ("10", shrink.koom),
    "KOOM on Android 7": ("7.1", shrink.koom),
    "Tailor": ("9", partial(shrink.tailor, packed=False)),
    "Tailor on Android 6": ("6", partial(shrink.tailor, packed=False)),
    "Tailor, packed": ("12", shrink.tailor),
    "Tailor, decoded": ("11", shrink.tailor_decoded),
    "Matrix": ("7.1", shrink.matrix),
    "Shark": ("13", shrink.shark),
}


def specimens() -> Specimens:
    makers: dict[str, Callable[[], bytes]] = {
        **{f"dialect {name}": partial(_dump, name) for name in ("14", *DIALECTS)},
        "JVM with 4-byte ids": lambda: small_heap("jvm", id_size=4).to_bytes(segments=False),
        "Android with 8-byte ids": lambda: small_heap(id_size=8).to_bytes(shuffle=1),
        "two snapshots": lambda: several_snapshots(small_heap("jvm"), small_heap("jvm"), segments=False),
        "hprof-conv": lambda: hprof_conv(_dump("9")),
        "allocation stacks": lambda: with_stack(_dump("14")),
    }
    return [
        *(cache(partial(_plain, title, make)) for title, make in makers.items()),
        *(cache(partial(_altered, title)) for title in _ALTERATIONS),
        cache(_through_a_terminal),
    ]


def _plain(title: str, make: Callable[[], bytes]) -> Specimen:
    return Specimen(title, _FILE, dissect(make()), read_heap)


def _altered(title: str) -> Specimen:
    dialect, alter = _ALTERATIONS[title]
    sound = _dump(dialect)
    return Specimen(title, _FILE, _dissect_by_likeness(alter(sound), dissect(sound)), read_heap)


def _through_a_terminal() -> Specimen:
    def finish(data: bytes, rng: Random) -> bytes:
        ahead = rng.choice([b"", b"WARNING: linker: unused DT entry\n"])
        return (ahead + data).replace(b"\n", rng.choice([b"\n", b"\r\n", b"\r\n", b"\r\r\n"]))

    return Specimen("through a terminal", _FILE, dissect(_dump("6")), read_heap, finish=finish)


def _dump(dialect: str) -> bytes:
    return with_native_memory(small_heap(dialect)).to_bytes()


def with_stack(dump: bytes) -> bytes:
    """Gives the stack trace that every object names a frame in `a.a.a`, at line 2."""
    raw, serials, names = RawDump(), {}, {}
    for tag, body in top_level_records(dump):
        members = raw.records.bodies[Tag(tag)].parse(body) if tag not in HEAP_TAGS else None
        if members and tag == Tag.STRING:
            names[members.text] = members.id
        elif members and tag == Tag.LOAD_CLASS:
            serials[members.name] = members.serial
        elif members and tag == Tag.STACK_TRACE:
            owner, name = serials[names[b"a.a"]], names[b"a"]
            raw.record(Tag.STACK_FRAME, id=1, method=name, source_file=name, class_serial=owner, line=2)
            body = raw.records.bodies[Tag.STACK_TRACE].build(dict(members, frames=[1, 1]))
        raw.record(tag, body)
    return raw.to_bytes()


def dissect(data: bytes) -> Anatomy:
    anatomy, id_size = Anatomy(data), FILE_HEADER.parse(data).id_size
    at = anatomy.add_struct("file", FILE_HEADER, 0)
    payloads = []
    for tag, body in top_level_records(data):
        name, start = Tag(tag).name, at + _HEADER
        anatomy.add_struct(name, RECORD_HEADER, at)
        anatomy.records[name].append(Span(at, start + len(body)))
        lengths = (Number(at + offset_of(RECORD_HEADER, "length"), start, "big"),)
        at = start + len(body)
        if tag in HEAP_TAGS:
            for record in sub_records(body, id_size):
                payloads += _add_sub_record(anatomy, record, Span(start, start + len(record.data), lengths))
                start += len(record.data)
        elif tag == Tag.STRING:
            anatomy.numbers["STRING.id"].append(Number(start, start + id_size, "big"))
            anatomy.texts["name"].append(Span(start + id_size, at, lengths))
        elif tag == Tag.STACK_TRACE:
            anatomy.numbers[name] += [Number(each, each + _WORD, "big") for each in range(start, at, _WORD)]
        else:
            anatomy.add_struct(f"{name} body", records_for(id_size).bodies[Tag(tag)], start)
    _add_values(anatomy, payloads, id_size)
    return anatomy


def _dissect_by_likeness(data: bytes, original: Anatomy) -> Anatomy:
    """For what is no longer sound HPROF: a record is known by beginning as it did in the original."""
    anatomy, found = Anatomy(data, ids=original.ids), {}
    for name, spans in original.records.items():
        for span in spans if name.isupper() else ():
            at = data.find(original.data[span.start : span.start + 1 + _WORD])
            found[max(at, 0)] = name
    for start, end in pairwise([*sorted(found), len(data)]):
        name, owner = found[start], int.from_bytes(data[start + 1 : start + 1 + _WORD])
        anatomy.records[name].append(Span(start, end))
        anatomy.numbers[f"{name}.tag"].append(Number(start, start + 1, "big"))
        for position, at in enumerate(range(start + 1, end - _WORD + 1, _WORD)):
            anatomy.numbers[f"{name} word {min(position, 12)}"].append(Number(at, at + _WORD, "big", owner))
    return anatomy


def _add_sub_record(anatomy: Anatomy, record: SubRecord, span: Span) -> list[tuple[int, Span]]:
    """Returns its id and where its fields' values or its elements lie, if it has any."""
    declared = records_for(FILE_HEADER.parse(anatomy.data).id_size)
    # The many kinds of root would otherwise draw most mutations.
    name = "ROOT" if record.tag.name.startswith("ROOT") else record.tag.name
    owner = record.members.get("id")
    anatomy.records[name].append(span)
    anatomy.numbers[f"{name}.tag"].append(Number(span.start, span.start + 1, "big"))
    at = anatomy.add_struct(name, declared.heads[record.tag], span.start + 1, owner)
    if name.endswith("_DUMP"):
        anatomy.ids.append(owner)
    if record.tag != SubTag.CLASS_DUMP:
        return [(owner, Span(at, span.end))] * (at < span.end)
    for table in ("constants", "statics", "fields"):
        count = Number(at, at := at + declared.list_length.sizeof(), "big")
        anatomy.numbers[f"{table}.count"].append(count)
        for entry in record.members[table]:
            start, at = at, anatomy.add_struct(table, declared.field, at, owner)
            if table == "statics":
                value = Number(at, at := at + declared.values[entry.type].sizeof(), "big", owner)
                anatomy.numbers[f"static of type {entry.type}"].append(value)
            anatomy.records[table].append(Span(start, at, span.lengths))
    return []


def _add_values(anatomy: Anatomy, payloads: list[tuple[int, Span]], id_size: int) -> None:
    ids = {each.to_bytes(id_size) for each in anatomy.ids}
    for owner, (at, end, _) in payloads:
        for start in range(at, min(end, at + 128) - id_size + 1):
            if anatomy.data[start : start + id_size] in ids:
                # Listed under several names, since a reference is worth more mutations than a trace's serial.
                anatomy.numbers[f"reference {start % 5}"].append(Number(start, start + id_size, "big", owner))
            elif (start - at) % _WORD == 0:
                anatomy.numbers[f"value {start % 3}"].append(Number(start, start + _WORD, "big", owner))
