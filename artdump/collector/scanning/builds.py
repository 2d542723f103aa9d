"""What a compiler makes of a scanner's steps: which assertions stay, and which repeats it merges."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from artdump.collector.choices import Build
from artdump.collector.scanning.accessors import (
    Access,
    Accessor,
    Action,
    Holder,
    IfConstant,
    Inline,
    Steps,
    Word,
)

_REFERENCES = ("klass_", "component_type_", "super_class_")


class Compilation(NamedTuple):
    build: Build
    has_atomic_references: bool
    """From Android 9, a reference in the heap is a relaxed atomic, so no load of one is merged."""


Convention = Callable[[Steps, Compilation], list[Word | Action]]


def as_written(steps: Steps, compilation: Compilation) -> list[Word | Action]:
    return [step for step in _expanded(steps, compilation) if step is not None]


def merged(steps: Steps, compilation: Compilation) -> list[Word | Action]:
    """Without the repeats of plain loads whose value is still in a register."""
    kept: list[Word | Action] = []
    in_registers: set[Word] = set()
    atomics = _REFERENCES if compilation.has_atomic_references else ()
    for step in _expanded(steps, compilation):
        if step is not None and step not in in_registers:
            kept.append(step)
        if not isinstance(step, Word) or step.access is Access.VOLATILE:
            # A real call, a store to the mark bitmap or a barrier: memory may have changed.
            in_registers.clear()
        elif step.access is Access.PLAIN and step.holder is not Holder.ANCESTORS:
            in_registers |= set() if step.member in atomics else {step}
    return kept


def distinct(steps: Steps, compilation: Compilation) -> list[Word | Action]:
    words = {
        Word(step.holder, step.member) for step in _expanded(steps, compilation) if isinstance(step, Word)
    }
    # The first of the ancestors is the object's own class.
    return [w for w in words if w.holder is not Holder.CLASS or Word(Holder.ANCESTORS, w.member) not in words]


def _expanded(steps: Steps, compilation: Compilation) -> Iterator[Word | Action | None]:
    """None marks the entry to a real call, and the return from it."""
    for step in steps:
        if isinstance(step, Accessor):
            boundary = () if _is_inlined(step, compilation.build) else (None,)
            yield from boundary
            yield from _expanded(step.assertions if compilation.build is Build.DEBUG else (), compilation)
            yield from _expanded(step.steps, compilation)
            yield from boundary
        else:
            yield step


def _is_inlined(accessor: Accessor, build: Build) -> bool:
    if build is Build.NO_INLINE:
        return False
    match accessor.inline:
        case IfConstant(arguments):
            return set(arguments).isdisjoint(accessor._varying)
        case Inline.IF_ALL_CONSTANT:
            return not accessor._varying
        case Inline.IF_NO_ASSERTIONS:
            return build is not Build.DEBUG
    return True
