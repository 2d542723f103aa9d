"""A scanner: for each kind of object, the steps that find its references."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from artdump.collector.choices import Build, Collector
from artdump.collector.scanning.accessors import (
    CLASS_POINTER,
    GET_CLASS,
    GET_CLASS_FLAGS,
    SIZE_OF,
    Accessor,
    Action,
    Step,
    Steps,
    Word,
    checked_steps,
    flattened,
    names_in,
)
from artdump.collector.scanning.builds import Compilation, Convention, as_written, merged
from artdump.core.arguments import whole_number
from artdump.flags.kinds import Kind
from artdump_parsers.errors import UsageError
from artdump_parsers.plurals import counted

KINDS = {kind.label: kind for kind in Kind if kind.label}
WITHOUT_REFERENCES = (Kind.NO_REFERENCES, Kind.STRING, Kind.PRIMITIVE_ARRAY)
MARK_SWEEP_QUEUE, LONGEST_QUEUE = 4, 64
_PRINTED_WIDTH = 76


@dataclass(frozen=True)
class ClassFacts:
    """What a `where` function may ask of a class."""

    name: str
    kind: str
    reference_fields: int
    """Of an instance, inherited ones included."""
    references_end: int
    """The offset just past an instance's last reference field; 8, the header's size, if it has none."""
    space: str | None
    """That of the class object: "app", "zygote" or "image". None if the input lacks the class."""
    is_immune: bool
    """Whether this collection never marks the class object."""
    size: int
    """An instance's bytes, not rounded; for arrays, strings and classes, those of the fixed part."""
    bitmap: int
    """Bit `i` is set for a reference at offset 8 + 4 * i. If 32 bits do not hold them, it is 0xC0000000."""


Where = Callable[[ClassFacts], object]


class Case(NamedTuple):
    kinds: tuple[Kind, ...]
    steps: tuple[Step, ...]
    conditions: tuple[Where, ...] = ()
    is_pushed: bool = True


class Lowered(NamedTuple):
    """A scanner's loads and actions, as a build makes them."""

    on_mark: list[Word | Action]
    cases: list[list[Word | Action]]


@dataclass(frozen=True, repr=False)
class Scanner:
    """Derive one from `AFTER`, `CC`, `CMC` or another. Each method returns a changed copy."""

    name: str
    _cases: tuple[Case, ...]
    """Where several match a class, the last wins."""
    _reference_test: Word
    """What is loaded to tell soft, weak, finalizer and phantom references apart."""
    _queue_length: int
    _collector: Collector
    """Whose code it is, or derives from."""
    _on_mark: tuple[Step, ...] = ()
    _parent: "Scanner | None" = field(default=None, compare=False)
    """The shipped scanner from which it derives."""

    def __repr__(self) -> str:
        queue = f"a prefetch queue of {self._queue_length}" if self._queue_length else "no prefetch queue"
        lowered, kinds_by_text = self._lowered(Build.RELEASE), dict[tuple[bool, str], list[str]]()
        for number, kind in self._used_cases():
            case, steps = self._cases[number], _listed(lowered.cases[number])
            text = steps if case.is_pushed else f"not pushed; {steps}"
            kinds_by_text.setdefault((bool(case.conditions), text), []).append(str(kind.label))
        lines = [f"Scanner {self.name!r}, with {queue}"]
        lines += ["on marking", f"  {_listed(lowered.on_mark)}"] if lowered.on_mark else []
        for (has_where, text), kinds in kinds_by_text.items():
            lines += [", ".join(kinds) + " (the classes that `where` picks)" * has_where, f"  {text}"]
        return "\n".join(lines)

    def named(self, name: str) -> "Scanner":
        if not isinstance(name, str) or not name:
            raise UsageError("a scanner's name must be some text.")
        return self._derived(name=name)

    def steps(self, kind: str) -> tuple[Step, ...]:
        """How objects of this kind are scanned, unless a `where` picks out their class."""
        return self._cases[self._usual_case(*_kinds_named(kind))].steps

    def scanning(self, kinds: str | Iterable[str], steps: Steps, *, where: Where | None = None) -> "Scanner":
        """Scans these kinds by these steps; with `where`, only the classes for which it is true.

        VISIT_CLASS may be left out only if `where` picks immune classes.
        """
        case = Case(_kinds_named(kinds), checked_steps(steps), _conditions(where))
        return self._with_case(case)

    def skipping(
        self, step: Step | str, kinds: str | Iterable[str], *, where: Where | None = None
    ) -> "Scanner":
        """Leaves out a step, or the accessor of that name, for these kinds or the classes that `where` picks.

        A flag has to say which those are. If the step comes before the flags' load, that moves to the front.
        """
        if _is_step(GET_CLASS_FLAGS, step) or _is_step(GET_CLASS, step):
            raise UsageError("the class and its flags say what to skip, so their loads cannot be skipped.")
        scanner = self
        for kind in _kinds_named(kinds):
            steps = scanner.steps(str(kind.label))
            places = [place for place, each in enumerate(steps) if _is_step(each, step)]
            if not places:
                raise UsageError(f"the scanner {self.name!r} never takes the step {step} for {kind.label!r}.")
            if GET_CLASS_FLAGS not in steps[: places[0]]:
                scanner = scanner._derived(_cases=tuple(map(_with_flags_first, scanner._cases)))
            # Classes that an earlier call picked out keep what it changed.
            for case in [scanner._cases[place] for place, each in scanner._used_cases() if each is kind]:
                kept = tuple(each for each in case.steps if not _is_step(each, step))
                conditions = case.conditions + _conditions(where)
                scanner = scanner._with_case(Case((kind,), kept, conditions, case.is_pushed))
        return scanner

    def replacing(self, old: Step, new: Step) -> "Scanner":
        """Takes one step in place of another, in every kind. Neither may visit."""
        if any(isinstance(step, Action) for step in flattened(checked_steps([old, new]))):
            raise UsageError("a step that visits cannot be replaced; use scanning().")

        def swapped(steps: Steps) -> tuple[Step, ...]:
            return tuple(new if step == old else step for step in steps)

        cases = tuple(case._replace(steps=swapped(case.steps)) for case in self._cases)
        changed = self._derived(_cases=cases, _on_mark=swapped(self._on_mark))
        if changed == self:
            raise UsageError(f"the scanner {self.name!r} never takes the step that is to be replaced.")
        return changed

    def on_marking(self, steps: Steps) -> "Scanner":
        """Takes these steps on each object at the moment when it is marked, ahead of any prefetch."""
        listed = checked_steps(steps)
        if any(isinstance(step, Action) for step in flattened(listed)):
            raise UsageError("the steps of on_marking() may load, but not visit.")
        return self._derived(_on_mark=listed)

    def not_pushing(self, kinds: str | Iterable[str], *, where: Where | None = None) -> "Scanner":
        """Marks these objects and their classes, but neither pushes nor scans them.

        Every marked object then has its class and the flags loaded, unless `on_marking()` loads another word
        by which to recognise them. A collector that needs each object's size still takes it.
        """
        scanner = self
        for kind in _kinds_named(kinds):
            if kind not in WITHOUT_REFERENCES:
                raise UsageError(f"objects of the kind {kind.label!r} hold references, so must be pushed.")
            sizing = tuple(step for step in self.steps(str(kind.label)) if _is_step(step, SIZE_OF))
            scanner = scanner._with_case(Case((kind,), sizing, _conditions(where), is_pushed=False))
        return scanner

    def prefetching(self, prefetches: bool | int) -> "Scanner":
        """Passes objects through a prefetch queue of this length. True is mark-sweep's 4, and False none."""
        length = MARK_SWEEP_QUEUE * prefetches if isinstance(prefetches, bool) else prefetches
        if length is None or (whole_number("a prefetch queue's length", length, 0) or 0) > LONGEST_QUEUE:
            raise UsageError(f"a prefetch queue holds from 0 to {LONGEST_QUEUE} objects, not {prefetches!r}.")
        return self._derived(_queue_length=int(length))

    def _lowered(self, build: Build, convention: Convention = merged) -> Lowered:
        """With the loads that it takes to leave objects unpushed, if the steps do not list them."""
        compilation = Compilation(build, has_atomic_references=self._collector is not Collector.CMS)
        words = [each for each in as_written(self._on_mark, compilation) if isinstance(each, Word)]
        class_loads = sum((word.holder, word.member) == CLASS_POINTER for word in words)
        on_mark, finding_class = self._on_mark, () if class_loads else (GET_CLASS,)
        if class_loads == len(words) and not all(
            self._cases[each].is_pushed for each, _ in self._used_cases()
        ):
            on_mark, finding_class = (*on_mark, *finding_class, GET_CLASS_FLAGS), ()
        cases = [case.steps if case.is_pushed else (*finding_class, *case.steps) for case in self._cases]
        return Lowered(convention(on_mark, compilation), [convention(steps, compilation) for steps in cases])

    def _usual_case(self, kind: Kind) -> int:
        cases = enumerate(self._cases)
        return max(place for place, case in cases if kind in case.kinds and not case.conditions)

    def _used_cases(self) -> list[tuple[int, Kind]]:
        """Each case with each of its kinds that no later one takes over whole."""
        return [
            (place, kind)
            for kind in KINDS.values()
            for place in range(self._usual_case(kind), len(self._cases))
            if kind in self._cases[place].kinds
        ]

    def _with_case(self, case: Case) -> "Scanner":
        done = list(flattened(case.steps))
        has_slots = not set(case.kinds) <= set(WITHOUT_REFERENCES)
        for action, fewest in ((Action.MARK_CLASS, not case.conditions), (Action.VISIT_SLOTS, has_slots)):
            if case.is_pushed and not fewest <= done.count(action) <= 1:
                raise UsageError(f"the steps need {action.value} once, so that every scanner marks alike.")
        return self._derived(_cases=(*self._cases, case))

    def _derived(self, **changes: Any) -> "Scanner":
        return replace(self, _parent=self._parent or self, **changes)


def _kinds_named(labels: str | Iterable[str]) -> tuple[Kind, ...]:
    try:
        return tuple(KINDS[label] for label in names_in(labels))
    except KeyError as error:
        raise UsageError(f"there is no kind {error}; choose from {', '.join(KINDS)}.") from None


def _conditions(where: Where | None) -> tuple[Where, ...]:
    if where is not None and not callable(where):
        raise UsageError("`where` must be a function of a class.")
    return () if where is None else (where,)


def _is_step(step: Step, wanted: Step | str) -> bool:
    return step == wanted or (isinstance(step, Accessor) and step.name == wanted)


def _with_flags_first(case: Case) -> Case:
    first, rest = (GET_CLASS, GET_CLASS_FLAGS), list(case.steps)
    for step in set(first) & set(rest):
        rest.remove(step)
    return case._replace(steps=(*first, *rest)) if case.is_pushed else case


def _listed(steps: list[Word | Action]) -> str:
    loads = counted(sum(isinstance(step, Word) for step in steps), "load")
    text = ": ".join(filter(None, [loads, ", ".join(map(str, steps))]))
    return "\n    ".join(textwrap.wrap(text, _PRINTED_WIDTH))
