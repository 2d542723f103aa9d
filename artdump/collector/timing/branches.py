"""Writes a scanner's steps as source code, which branches on the words that it has loaded.

All objects take their common steps together. Where their steps part, the code tests the last word that can
tell them apart: the component type for arrays, as ART does, or a word of flags. Such a word is tagged with
the number of its class's way through the code, and ways are numbered so that each test is one comparison.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from artdump.collector.memory.words import BITMAP_IN_FLAGS, MOST_TAGS, TAG_SHIFT, offset_of
from artdump.collector.scanning.accessors import CLASS_POINTER, Access, Action, Holder, Word
from artdump.collector.scanning.scanner import Lowered, Scanner
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.errors import UsageError
from artdump_parsers.vm.releases import Release

Place = tuple[Holder, str]
Group = tuple[int, Kind]
"""The objects of one kind that fall under one of a scanner's cases."""

FLAGS: Place = (Holder.CLASS, "class_flags_")
ACCESS_FLAGS: Place = (Holder.CLASS, "access_flags_")
LOCK_WORD: Place = (Holder.OBJECT, "monitor_")
_BITMAP: Place = (Holder.CLASS, "reference_instance_offsets_")
_LENGTH: Place = (Holder.OBJECT, "length_")
_COMPONENT: Place = (Holder.CLASS, "component_type_")
_CLASS_ROOT: Place = (Holder.GLOBAL, "java_lang_Class_")
_BASES = {
    Holder.CLASS: CLASS_POINTER,
    Holder.ANCESTORS: CLASS_POINTER,
    Holder.COMPONENT: _COMPONENT,
    Holder.CLASS_CLASS: _CLASS_ROOT,
}
# What a word tells without a tag: a test of it, and the kinds that pass.
_TESTS: dict[Place, tuple[str, tuple[Kind, ...]]] = {
    _COMPONENT: ("!= 0", (Kind.PRIMITIVE_ARRAY, Kind.OBJECT_ARRAY)),
    (Holder.COMPONENT, "primitive_type_"): ("!= 0", (Kind.PRIMITIVE_ARRAY,)),
    **dict.fromkeys([_CLASS_ROOT, (Holder.CLASS, "klass_")], ("== object_klass_", (Kind.CLASS,))),
}
_CONTEXT = "machine, trace, program"
_PUSH, _MARK_ONLY, _DONE = "return PUSH", "return class", "return top"


class Facts(NamedTuple):
    """What the code may rely on in one heap."""

    release: Release
    has_one_class_class: bool
    has_long_bitmap: frozenset[Group]
    """Those with a class whose bitmap does not fit beside a tag."""


class Source(NamedTuple):
    text: str
    """Defines `when_marked` and `scan`."""
    tags: dict[Group, int]
    tagged: set[Place]
    unlisted: set[Place]
    """The words that it has to load although the scanner does not."""


class _Way(NamedTuple):
    group: Group
    steps: tuple[Word | Action | str, ...]


def source_of(scanner: Scanner, lowered: Lowered, facts: Facts) -> Source:
    writer, when_marked, scans = _Writer(scanner, facts), [], []
    for group in scanner._used_cases():
        steps = lowered.cases[group[0]]
        if scanner._cases[group[0]].is_pushed:
            when_marked.append(_Way(group, (*lowered.on_mark, _PUSH)))
            scans.append(_Way(group, (*_with_tail(steps, group[1]), _DONE)))
        else:
            when_marked.append(_Way(group, (*lowered.on_mark, *steps, _MARK_ONLY)))
    # What is pushed gets its tag in the scan, and so a higher one.
    when_marked.sort(key=lambda way: way.steps[-1] == _PUSH)
    lines = [f"def when_marked({_CONTEXT}, obj):", *_indented(writer.write(when_marked, []))]
    lines += [f"def scan({_CONTEXT}, obj, top):", *_indented(writer.write(scans, []))]
    if writer.ways > MOST_TAGS:
        raise UsageError(
            f"the scanner {scanner.name!r} has over {MOST_TAGS} different scans, too many to time."
        )
    return Source("\n".join(lines), writer.tags, writer.tagged, writer.unlisted)


def _with_tail(steps: list[Word | Action], kind: Kind) -> Iterable[Word | Action | str]:
    """An action that depends on the kind becomes its name."""
    slots = (
        "elements"
        if kind is Kind.OBJECT_ARRAY
        else "fields of reference"
        if kind in REFERENCE_KINDS
        else "fields"
    )
    yield from (slots if step is Action.VISIT_SLOTS else step for step in steps)
    if kind in (Kind.CLASS, Kind.CLASS_LOADER, Kind.DEX_CACHE, *REFERENCE_KINDS):
        yield "reference" if kind in REFERENCE_KINDS else str(kind.label)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _variable(place: Place) -> str:
    return f"{place[0].name.lower()}_{place[1]}"


class _Writer:
    def __init__(self, scanner: Scanner, facts: Facts) -> None:
        self._scanner, self._facts = scanner, facts
        self.ways, self.tags = 0, dict[Group, int]()
        self.tagged, self.unlisted = set[Place](), set[Place]()

    def write(self, ways: list[_Way], loaded: list[Place]) -> list[str]:
        """`loaded` is in order, and is the caller's own."""
        lines, loaded = list[str](), list(loaded)
        while ways[0].steps and len({way.steps[0] for way in ways}) == 1:
            self._write_step(ways, loaded, lines)
            ways = [_Way(way.group, way.steps[1:]) for way in ways]
        if not ways[0].steps:
            return lines
        passes, condition = self._test(ways, loaded, lines)
        first = self.write([way for way in ways if passes(way)], loaded)
        condition = condition.format(self.ways << TAG_SHIFT)
        # As in ART, the way of a normal object is the likely one.
        match {passes(way) for way in ways if way.group[1] is Kind.NORMAL}:
            case sides if sides == {True}:
                condition = f"likely(machine.memory, 0, {condition})"
            case sides if sides == {False}:
                condition = f"not likely(machine.memory, 0, not {condition})"
        lines += [f"if {condition}:", *_indented(first)]
        return lines + self.write([way for way in ways if not passes(way)], loaded)

    def _test(
        self, ways: list[_Way], loaded: list[Place], lines: list[str]
    ) -> tuple[Callable[[_Way], bool], str]:
        for place in reversed(loaded):
            if place in (FLAGS, ACCESS_FLAGS, LOCK_WORD):
                self.tagged.add(place)
                return lambda way: way.steps[0] == ways[0].steps[0], f"{_variable(place)} < {{}}"
            test, kinds = _TESTS.get(place, ("", ()))
            is_sound = Kind.CLASS not in kinds or (
                self._facts.has_one_class_class and CLASS_POINTER in loaded
            )
            if is_sound and len({way.group[1] in kinds for way in ways}) > 1:
                return lambda way: way.group[1] in kinds, f"{_variable(place)} {test}"  # noqa: B023
        self._value(FLAGS, loaded, lines)
        return self._test(ways, loaded, lines)

    def _write_step(self, ways: list[_Way], loaded: list[Place], lines: list[str]) -> None:
        step = ways[0].steps[0]
        if isinstance(step, Word):
            self._load(step, "Use.DISPATCH", loaded, lines)
            return
        klass = _variable(CLASS_POINTER)
        if step in (Action.MARK_CLASS, _MARK_ONLY, "fields", "fields of reference", "reference"):
            self._value(CLASS_POINTER, loaded, lines)
        match step:
            case Action.MARK_CLASS:
                line = f"top = mark({_CONTEXT}, {klass}, Use.MARK_BIT, top)"
            case "elements":
                line = f"top = visit_elements({_CONTEXT}, obj, {self._value(_LENGTH, loaded, lines)}, top)"
            case "fields" | "fields of reference":
                bitmap = self._bitmap(ways, loaded, lines)
                line = f"top = visit_fields({_CONTEXT}, obj, {klass}, {bitmap}, {step != 'fields'}, top)"
            case "class":
                line = f"top = finish_class({_CONTEXT}, obj, top)"
            case "class_loader" | "dex_cache":
                line = f"top = finish_holder({_CONTEXT}, obj, {step == 'class_loader'}, top)"
            case "reference":
                offset = offset_of(self._scanner._reference_test, self._facts.release)
                line = f"finish_reference(machine, trace, obj, {klass} + {offset})"
            case _:
                line = f"return {klass}" if step == _MARK_ONLY else str(step)
                if step != _PUSH:
                    self.tags |= dict.fromkeys((way.group for way in ways), self.ways)
                    self.ways += 1
        lines.append(line)

    def _bitmap(self, ways: list[_Way], loaded: list[Place], lines: list[str]) -> str:
        """A scanner that spares its load has it from spare bits of the flags."""
        fits = self._facts.has_long_bitmap.isdisjoint(way.group for way in ways)
        if _BITMAP not in loaded and FLAGS in loaded and fits:
            return f"{_variable(FLAGS)} & {BITMAP_IN_FLAGS}"
        return self._value(_BITMAP, loaded, lines)

    def _value(self, place: Place, loaded: list[Place], lines: list[str]) -> str:
        if place not in loaded:
            self.unlisted.add(place)
            self._load(Word(*place), "Use.BOOKKEEPING", loaded, lines)
        return _variable(place)

    def _load(self, word: Word, use: str, loaded: list[Place], lines: list[str]) -> None:
        # A global may have any name, which must not become code.
        place = _CLASS_ROOT if word.holder is Holder.GLOBAL else (word.holder, word.member)
        base = {Holder.OBJECT: "obj", Holder.GLOBAL: "0"}.get(word.holder)
        base = base or self._value(_BASES[word.holder], loaded, lines)
        offset = offset_of(word, self._facts.release)
        if word.holder is Holder.ANCESTORS:
            lines.append(f"load_of_ancestors(machine, trace, {base}, {offset})")
            return
        function = "load_in_order" if word.access is Access.VOLATILE else "load"
        lines.append(f"{_variable(place)} = {function}(machine, trace, {base} + {offset}, {use})")
        loaded.append(place)
