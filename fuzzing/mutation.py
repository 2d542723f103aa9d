"""Makes a mutant from a file's anatomy. Lengths are mostly kept true, so that it is read to its depths."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from fuzzing.anatomy import Anatomy, Number, Span

T = TypeVar("T")

_AWKWARD_TEXTS = (
    *(
        b"",
        b"\0",
        b"\n",
        b"\r",
        b" ",
        b"#",
        b":",
        b"->",
        b"(",
        b".",
        b"/",
        b";",
        b"[",
        b"[]",
        b"[L",
        b"L;",
        b"V",
    ),
    *(b"\xff\xfe", b"\xc0\x80", b"\xed\xa0\x80", "\u0663\U0001f600".encode(), b"\x1b[2J", b"%s{0}\\"),
    *(b"[" * 300, b"[]" * 300, b"9" * 30, b"9" * 5000, b"a." * 1500, b"java.lang.Class<>", b"int[]", b"void"),
)


class Edit(NamedTuple):
    start: int
    end: int
    content: bytes
    lengths: tuple[Number, ...] = ()


def mutate(anatomy: Anatomy, rng: Random) -> tuple[bytes, list[str]]:
    """The mutant, and the names of the mutations that made it."""
    usable = {each: weight for each, (weight, part) in _MUTATIONS.items() if getattr(anatomy, part)}
    chosen = rng.choices(list(usable), list(usable.values()), k=rng.choice([1, 1, 1, 2, 2, 3, 5]))
    edits = [edit for mutation in chosen for edit in mutation(anatomy, rng)]
    data = _applied(anatomy.data, edits, keeps_lengths_true=rng.random() < 0.9)
    return data, [mutation.__name__.lstrip("_") for mutation in chosen]


def cut(data: bytes, rng: Random) -> bytes:
    near = rng.choice([16, 400])
    return data[
        : rng.choice([rng.randrange(near), -1 - rng.randrange(near), *[rng.randint(0, len(data))] * 4])
    ]


def _applied(data: bytes, edits: Sequence[Edit], keeps_lengths_true: bool) -> bytes:
    growth: Counter[Number] = Counter()
    for edit in edits if keeps_lengths_true else ():
        for length in edit.lengths:
            growth[length] += len(edit.content) - (edit.end - edit.start)
    changed = [(length, grown) for length, grown in growth.items() if grown]
    mended = [_set(length, max(length.read(data) + grown, 0)) for length, grown in changed]
    pieces, position = [], 0
    for edit in sorted([*edits, *mended], key=lambda each: each[:2]):
        if edit.start >= position:
            pieces += [data[position : edit.start], edit.content]
            position = edit.end
    return b"".join([*pieces, data[position:]])


def _kind(parts: Mapping[str, list[T]], rng: Random) -> list[T]:
    return rng.choice(list(parts.values()))


def _set(number: Number, value: int) -> Edit:
    return Edit(number.start, number.end, number.encode(value), number.lengths)


def _put(anatomy: Anatomy, span: Span, content: bytes) -> Edit:
    if anatomy.keeps_offsets:
        content = content[: span.end - span.start].ljust(span.end - span.start, b"\0")
    return Edit(span.start, span.end, content, span.lengths)


def _content(anatomy: Anatomy, span: Span) -> bytes:
    return anatomy.data[span.start : span.end]


def _boundary(number: Number, size: int, rng: Random) -> int:
    power = 1 << rng.choice([7, 8, 15, 16, 24, 28, 30, 31, 32, number.bits - 1, number.bits])
    return rng.choice([0, 0, -1, rng.randrange(16), power, power - 1, power - 8, size, size - number.end])


def _boundary_value(anatomy: Anatomy, rng: Random) -> list[Edit]:
    number = rng.choice(_kind(anatomy.numbers, rng))
    return [_set(number, _boundary(number, len(anatomy.data), rng))]


def _near_value(anatomy: Anatomy, rng: Random) -> list[Edit]:
    number = rng.choice(_kind(anatomy.numbers, rng))
    value, step = number.read(anatomy.data), rng.choice([1, 1, 2, 4, 8, 16, 4096])
    return [_set(number, rng.choice([value + step, value - step, value ^ 1 << rng.randrange(number.bits)]))]


def _swapped_values(anatomy: Anatomy, rng: Random) -> list[Edit]:
    one, other = rng.choices(_kind(anatomy.numbers, rng), k=2)
    return [_set(one, other.read(anatomy.data)), _set(other, one.read(anatomy.data))][: rng.randint(1, 2)]


def _other_id(anatomy: Anatomy, rng: Random) -> list[Edit]:
    return [_set(rng.choice(_links(anatomy, rng)), rng.choice(anatomy.ids))]


def _cycle(anatomy: Anatomy, rng: Random) -> list[Edit]:
    ring = rng.choices(_links(anatomy, rng), k=rng.randint(1, 3))
    return [_set(link, ring[position - 1].owner or 0) for position, link in enumerate(ring)]


def _links(anatomy: Anatomy, rng: Random) -> list[Number]:
    """Numbers of one kind, which holds ids if a few tries find such a kind."""
    for _ in range(20):
        numbers = _kind(anatomy.numbers, rng)
        if rng.choice(numbers).read(anatomy.data) in anatomy.ids:
            break
    return numbers


def _whole_column(anatomy: Anatomy, rng: Random) -> list[Edit]:
    numbers = _kind(anatomy.numbers, rng)
    sample = rng.choice(numbers)
    value = rng.choice([sample.read(anatomy.data), _boundary(sample, len(anatomy.data), rng)])
    return [_set(number, value) for number in numbers[:300]]


def _dropped_records(anatomy: Anatomy, rng: Random) -> list[Edit]:
    records = _kind(anatomy.records, rng)
    return [_put(anatomy, each, b"") for each in (records if rng.random() < 0.2 else [rng.choice(records)])]


def _repeated_record(anatomy: Anatomy, rng: Random) -> list[Edit]:
    source, place = rng.choices(_kind(anatomy.records, rng), k=2)
    copies = _content(anatomy, source) * rng.choice([1, 1, 2, 20])
    return [_put(anatomy, place, copies + _content(anatomy, place))]


def _reordered_records(anatomy: Anatomy, rng: Random) -> list[Edit]:
    records = _kind(anatomy.records, rng)
    one, other = rng.choice(records), rng.choice(rng.choice([records, _kind(anatomy.records, rng)]))
    return [_put(anatomy, one, _content(anatomy, other)), _put(anatomy, other, _content(anatomy, one))]


def _shortened_record(anatomy: Anatomy, rng: Random) -> list[Edit]:
    record = rng.choice(_kind(anatomy.records, rng))
    return [_put(anatomy, record, _content(anatomy, record)[: rng.randint(0, record.end - record.start)])]


def _other_text(anatomy: Anatomy, rng: Random) -> list[Edit]:
    one, other = rng.choices(_kind(anatomy.texts, rng), k=2)
    old, new, awkward = _content(anatomy, one), _content(anatomy, other), rng.choice(_AWKWARD_TEXTS)
    text = rng.choice([new, new, awkward, old + awkward, awkward + old])
    return [_put(anatomy, one, text), _put(anatomy, other, old)][: rng.randint(1, 2)]


def _flipped_byte(anatomy: Anatomy, rng: Random) -> list[Edit]:
    at = rng.randrange(len(anatomy.data))
    return [Edit(at, at + 1, bytes([anatomy.data[at] ^ rng.choice([1 << rng.randrange(8), 0xFF])]))]


def _overwritten_bytes(anatomy: Anatomy, rng: Random) -> list[Edit]:
    at, count = rng.randrange(len(anatomy.data)), rng.choice([2, 4, 8, 64, 512])
    return [Edit(at, at + count, rng.choice([bytes(count), b"\xff" * count, rng.randbytes(count), b""]))]


# Each with its weight, and the part of an anatomy that it needs.
_MUTATIONS: dict[Callable[[Anatomy, Random], list[Edit]], tuple[int, str]] = {
    _boundary_value: (8, "numbers"),
    _near_value: (6, "numbers"),
    _swapped_values: (5, "numbers"),
    _whole_column: (2, "numbers"),
    _other_id: (5, "ids"),
    _cycle: (3, "ids"),
    _dropped_records: (4, "records"),
    _repeated_record: (2, "records"),
    _reordered_records: (2, "records"),
    _shortened_record: (1, "records"),
    _other_text: (5, "texts"),
    _flipped_byte: (3, "data"),
    _overwritten_bytes: (1, "data"),
}
