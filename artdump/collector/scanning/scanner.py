"""A scanner: for each kind of object, the steps that find its references."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from artdump.collector.scanning.accessors import (
    Action,
    Step,
    Steps,
    Word,
    checked_steps,
    flattened,
    names_in,
)
from artdump.flags.kinds import Kind
from artdump_parsers.errors import UsageError

KINDS = {kind.label: kind for kind in Kind if kind.label}
WITHOUT_REFERENCES = (Kind.NO_REFERENCES, Kind.STRING, Kind.PRIMITIVE_ARRAY)


@dataclass(frozen=True)
class ClassFacts:
    """What a `where` function may ask of a class."""

    name: str
    kind: str
    reference_fields: int
    """Of an instance, inherited ones included."""
    references_end: int
    """The offset just past an instance's last reference field; 8, the header's size, if it has none."""


Where = Callable[[ClassFacts], object]


class Case(NamedTuple):
    kinds: tuple[Kind, ...]
    steps: tuple[Step, ...]
    where: Where | None = None
    is_pushed: bool = True


@dataclass(frozen=True, repr=False)
class Scanner:
    """Derive one from `BEFORE`, `AFTER` or `TODAY`. Each method returns a changed copy."""

    name: str
    _cases: tuple[Case, ...]
    """Where several match a class, the last wins."""
    _reference_test: Word
    """What is loaded to tell soft, weak, finalizer and phantom references apart."""
    _on_mark: tuple[Step, ...] = ()
    _prefetches: bool = True

    def __repr__(self) -> str:
        return f"<Scanner {self.name!r}>"

    def named(self, name: str) -> "Scanner":
        if not isinstance(name, str) or not name:
            raise UsageError("a scanner's name must be some text.")
        return replace(self, name=name)

    def steps(self, kind: str) -> tuple[Step, ...]:
        """How objects of this kind are scanned, unless a `where` picks out their class."""
        (wanted,) = _kinds_named(kind)
        return next(case.steps for case in self._cases[::-1] if wanted in case.kinds and case.where is None)

    def scanning(self, kinds: str | Iterable[str], steps: Steps, *, where: Where | None = None) -> "Scanner":
        """Scans these kinds by these steps; with `where`, only the classes for which it is true."""
        case = Case(_kinds_named(kinds), checked_steps(steps), where)
        done = list(flattened(case.steps))
        has_slots = not set(case.kinds) <= set(WITHOUT_REFERENCES)
        for action, fewest in ((Action.MARK_CLASS, 1), (Action.VISIT_SLOTS, has_slots)):
            if not fewest <= done.count(action) <= 1:
                raise UsageError(f"the steps need {action.value} once, so that every scanner marks alike.")
        return self._with_case(case)

    def replacing(self, old: Step, new: Step) -> "Scanner":
        """Takes one step in place of another, in every kind. Neither may visit."""
        if any(isinstance(step, Action) for step in flattened(checked_steps([old, new]))):
            raise UsageError("a step that visits cannot be replaced; use scanning().")

        def swapped(steps: Steps) -> tuple[Step, ...]:
            return tuple(new if step == old else step for step in steps)

        cases = tuple(case._replace(steps=swapped(case.steps)) for case in self._cases)
        changed = replace(self, _cases=cases, _on_mark=swapped(self._on_mark))
        if changed == self:
            raise UsageError(f"the scanner {self.name!r} never takes the step that is to be replaced.")
        return changed

    def on_marking(self, steps: Steps) -> "Scanner":
        """Takes these steps on each object at the moment when it is marked, ahead of any prefetch."""
        listed = checked_steps(steps)
        if any(isinstance(step, Action) for step in flattened(listed)):
            raise UsageError("the steps of on_marking() may load, but not visit.")
        return replace(self, _on_mark=listed)

    def not_pushing(self, kinds: str | Iterable[str], *, where: Where | None = None) -> "Scanner":
        """Marks these objects and their classes, but neither pushes nor scans them.

        What it takes to recognise them and to find their class belongs in `on_marking()`.
        """
        case = Case(_kinds_named(kinds), (), where, is_pushed=False)
        for kind in case.kinds:
            if kind not in WITHOUT_REFERENCES:
                raise UsageError(f"objects of the kind {kind.label!r} hold references, so must be pushed.")
        return self._with_case(case)

    def prefetching(self, prefetches: bool) -> "Scanner":
        """Whether objects pass through the prefetch queue, or are scanned straight off the stack."""
        return replace(self, _prefetches=bool(prefetches))

    def _with_case(self, case: Case) -> "Scanner":
        if case.where is not None and not callable(case.where):
            raise UsageError("`where` must be a function of a class.")
        return replace(self, _cases=(*self._cases, case))


def _kinds_named(labels: str | Iterable[str]) -> tuple[Kind, ...]:
    try:
        return tuple(KINDS[label] for label in names_in(labels))
    except KeyError as error:
        raise UsageError(f"there is no kind {error}; choose from {', '.join(KINDS)}.") from None
