"""The sizes and members of ART's own types."""

from functools import partial
from operator import itemgetter
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Column,
    Document,
    Noun,
    Row,
    Section,
    Table,
    figure,
    words,
)
from artdump.render.wording import (
    NOT_KNOWN,
    counted,
    joined,
    rows_of,
)
from artdump_parsers.compute.columns import round_up
from artdump_parsers.vm.members import OBJECT_ALIGNMENT
from artdump_parsers.vm.releases import RELEASES

_MARKS = {"added": "+", "removed": "-", "moved": "~", "retyped": "!"}
_SHORT_KINDS = {"reference": "ref", "pointer": "ptr", "integer": "int"}
_TAILS = {
    "mirror::Class": "its vtable, if it has instances, and its static fields follow",
    "mirror::Array": "its elements follow, aligned to their own size",
    "mirror::String": "its characters follow",
}


def present(result: Result) -> Document:
    answer, blocks = _one_type(result) if result.main_table == "fields" else _all_types(result)
    return Document(
        [Section("layout", "Layout", blocks)], findings=[answer], assumptions=[_provenance(result)]
    )


def _provenance(result: Result) -> str:
    """Where the release and the pointer size come from, unless the user named them."""
    first = rows_of(result.releases)[0]
    sentences = []
    if first.source == "default":
        sentences.append("That release is the default; --android or --dump chooses another.")
    elif first.source == "assumed":
        sentences.append(
            f"The dump shows no layout of ART's, so {first.title}'s is assumed; --android chooses another."
        )
    elif first.source == "detected":
        sentences += _what_fits(first, result.types.name[result.types.ambiguous].tolist())
    shown = [(RELEASES[each.release], each.name) for each in rows_of(result.types)]
    if any(release.depends_on_pointer_size(name) for release, name in shown):
        reason = {
            "detected": ", as in the dump",
            "assumed": ", since the dump does not show their size",
            "default": "; --pointer-size 4 shows 32-bit ones",
        }.get(first.pointer_source, "")
        sentences.append(f"ArtMethod is shown with {first.pointer_size}-byte pointers{reason}.")
    return " ".join(sentences)


def _what_fits(detected: Any, ambiguous: list[str]) -> list[str]:
    if detected.oldest_fit == detected.release:
        return [f"The dump's layout is that of {detected.title}."]
    span = f"The dump fits {RELEASES[detected.oldest_fit].title} to {detected.title.removeprefix('Android ')}"
    if not ambiguous:
        return [f"{span}, which agree on all that is shown."]
    return [
        f"{span}, which differ in {' and '.join(ambiguous)}; the newest is shown.",
        f"Add --android {detected.oldest_fit} to compare.",
    ]


def _all_types(result: Result) -> tuple[str, list[Block]]:
    releases, rows = result.releases.release.tolist(), []
    for name, sides in result.types.groupby("name", sort=False):
        sizes, is_rearranged = (
            sides["size"].tolist(),
            result.fields.change[result.fields.type == name].notna().any(),
        )
        change = f"{sizes[-1] - sizes[0]:+}" if sizes[0] != sizes[-1] else "~" if is_rearranged else ""
        rows.append(
            {
                "type": name,
                "sizes": sizes,
                "change": change,
                "memory": _before_and_after(sides.memory.tolist()),
            }
        )
    headers = releases if len(releases) > 1 else ["Size"]
    columns = [
        words("Type", "type"),
        *(figure(header, partial(_size, side)) for side, header in enumerate(headers)),
        figure("Change", lambda row: str(row["change"])),
        words("Memory", "memory"),
    ]
    legend = joined(
        "~ means the same size with other members." if any(row["change"] == "~" for row in rows) else "",
        "A class, a string or an array is longer than its fixed part, and the heap rounds every object"
        f" up to {OBJECT_ALIGNMENT} bytes. Name a type to see its members.",
    )
    table = Table("", pd.DataFrame(rows), columns, noun=Noun("type"), top_rows=len(rows))
    return f"Sizes in bytes of ART's types in {' and '.join(result.releases.title)}.", [table, legend]


def _size(side: int, row: Row) -> str:
    return str(row["sizes"][side])


def _one_type(result: Result) -> tuple[str, list[Block]]:
    releases = result.releases.release.tolist()
    members = _aligned([rows_of(result.fields[result.fields.release == each]) for each in releases])
    offsets = releases if len(releases) > 1 else ["Offset"]
    table = pd.DataFrame([[_mark(sides), *_member_cells(sides)] for sides in members])
    headers = ["", *offsets, "Size", "Kind", "Member"]
    columns = [
        Column(header, itemgetter(place), is_number=0 < place < len(headers) - 2)
        for place, header in enumerate(headers)
    ]
    marks = ", ".join(f"{mark} {change}" for change, mark in _MARKS.items() if mark in set(table[0]))
    legend = (
        joined("The first two columns are offsets.", marks and f"Marks: {marks}.")
        if len(releases) > 1
        else ""
    )
    return _headline(result), [Table("", table, columns, noun=Noun("member"), top_rows=len(table)), legend]


def _headline(result: Result) -> str:
    sides, titles = rows_of(result.types), result.releases.title.tolist()
    first, last = sides[0], sides[-1]
    headline = f"{first.name} is {counted(first.size, 'byte')} in {titles[0]}"
    if len(sides) == 1:
        headline += f". {_remark(first)}"
    elif first.size != last.size:
        headline += f", and {last.size} in {titles[1]} ({last.size - first.size:+})."
    else:
        members = "other" if result.fields.change.notna().any() else "the same"
        headline += f", and also in {titles[1]}, with {members} members."
    return headline.strip()


def _remark(side: Any) -> str:
    if side.memory == "native":
        return "It lives in native memory, outside the heap."
    keeps_characters_apart = side.name == "mirror::String" and not RELEASES[side.release].inline_strings
    if side.name in _TAILS and not keeps_characters_apart:
        return f"That is an object's fixed part: {_TAILS[side.name]}."
    rounded = round_up(side.size, OBJECT_ALIGNMENT)
    return f"The heap rounds that up to {rounded}." if rounded != side.size else ""


def _aligned(layouts: list[list[Any]]) -> list[list[Any]]:
    """Each member in each release, or None. In the last one's order, a removed member after its neighbour."""
    by_name = [{_name(member): member for member in layout} for layout in layouts]
    order, position = list(by_name[-1]), 0
    for name in by_name[0]:
        if name not in order:
            order.insert(position, name)
        position = order.index(name) + 1
    return [[layout.get(name) for layout in by_name] for name in order]


def _name(member: Any) -> str:
    return "" if pd.isna(member.name) else str(member.name)


def _mark(sides: list[Any]) -> str:
    change = next(filter(None, sides)).change
    return "" if pd.isna(change) else _MARKS[change]


def _member_cells(sides: list[Any]) -> list[str]:
    present = list(filter(None, sides))
    kinds = [member.kind for member in present]
    if len(set(kinds)) > 1:
        kinds = [_SHORT_KINDS[kind] for kind in kinds]
    return [
        *(str(member.offset) if member else NOT_KNOWN for member in sides),
        _before_and_after([str(member.size) for member in present]),
        _before_and_after(kinds),
        _name(present[0]) + ("  <- the flags word" if present[0].is_flags else ""),
    ]


def _before_and_after(values: list[str]) -> str:
    return "→".join(dict.fromkeys(values))
