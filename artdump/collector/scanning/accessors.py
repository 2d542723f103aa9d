"""What a scanner is made of: words, the accessors that load them, and the rules for inlining those."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from typing import TypeAlias

from artdump_parsers.errors import UsageError


class Holder(Enum):
    """Where a word is, as seen from the object that is being scanned."""

    OBJECT = 0
    CLASS = 1
    COMPONENT = 2
    """The class of an array's elements."""
    CLASS_CLASS = 3
    """The class object of `java.lang.Class`."""
    ANCESTORS = 4
    """Each class from the object's own up to `java.lang.Object`, one load apiece."""
    GLOBAL = 5
    """A variable of the runtime. It may have any name; all share one cache line."""


class Access(Enum):
    PLAIN = "plain"
    """A compiler may merge its repeats."""
    RELAXED = "relaxed atomic"
    VOLATILE = "volatile"
    """No load is merged across it."""


@dataclass(frozen=True)
class Word:
    """One load. `member` is a name that `artdump layout` shows, such as "class_flags_"."""

    holder: Holder
    member: str
    access: Access = Access.RELAXED

    def __str__(self) -> str:
        return f"{self.holder.name.lower()}.{self.member}"

    def __post_init__(self) -> None:
        given = zip((self.holder, self.member, self.access), (Holder, str, Access), strict=True)
        if not all(isinstance(value, expected) for value, expected in given):
            raise UsageError("a Word takes a Holder, a member's name and an Access.")


class Action(Enum):
    """What a scan does between its dispatch loads. Their own loads are the same in every scanner."""

    MARK_CLASS = "VISIT_CLASS"
    VISIT_SLOTS = "VISIT_SLOTS"

    def __str__(self) -> str:
        return "(mark the class)" if self is Action.MARK_CLASS else "(visit the slots)"


class Inline(Enum):
    ALWAYS = "always"
    IF_ALL_CONSTANT = "when all its arguments are constant"
    IF_NO_ASSERTIONS = "when assertions are disabled"


@dataclass(frozen=True, init=False)
class IfConstant:
    """The inline rule for an accessor that is inlined when the named arguments are constant."""

    arguments: tuple[str, ...]

    def __init__(self, *arguments: str) -> None:
        object.__setattr__(self, "arguments", arguments)


@dataclass(frozen=True)
class Accessor:
    """A function of the runtime, by what it loads.

    Args:
        name: For the reader.
        steps: The words that it loads and the accessors that it calls, in order.
        inline: When the compiler inlines it.
        arguments: Its arguments' names. They are constants unless `varying()` says otherwise.
        assertions: What a debug build loads and calls first.
    """

    name: str
    steps: "Steps" = ()
    _: KW_ONLY
    inline: Inline | IfConstant = Inline.ALWAYS
    arguments: Iterable[str] = ()
    assertions: "Steps" = ()
    _varying: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", checked_steps(self.steps))
        object.__setattr__(self, "assertions", checked_steps(self.assertions))
        object.__setattr__(self, "arguments", names_in(self.arguments))
        if not isinstance(self.inline, Inline | IfConstant):
            raise UsageError(f"the inline rule of {self.name} must be an Inline or an IfConstant.")
        if any(isinstance(step, Action) for step in flattened(self.assertions)):
            raise UsageError(f"the assertions of {self.name} may load, but not visit.")
        named = self.inline.arguments if isinstance(self.inline, IfConstant) else ()
        for argument in (*named, *self._varying):
            if argument not in self.arguments:
                raise UsageError(f"{self.name} has no argument {argument!r}.")

    def __str__(self) -> str:
        return self.name

    def varying(self, *arguments: str) -> "Accessor":
        """A call in which these arguments are known only at run time."""
        return replace(self, _varying=arguments)


Step: TypeAlias = Word | Accessor | Action
Steps: TypeAlias = Iterable[Step]


def names_in(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def checked_steps(steps: Steps) -> tuple[Step, ...]:
    if not isinstance(steps, Iterable):
        raise UsageError("steps must be given as a list.")
    listed = tuple(steps)
    for step in listed:
        if not isinstance(step, Word | Accessor | Action):
            raise UsageError(f"a step must be a Word or an Accessor, not {step!r}.")
    return listed


def flattened(steps: Steps) -> Iterator[Word | Action]:
    """Everything that the steps may do in any build."""
    for step in steps:
        if isinstance(step, Accessor):
            yield from flattened((*step.assertions, *step.steps))
        else:
            yield step


def forced(name: str, *steps: Step, assertions: Steps = ()) -> Accessor:
    """What ART marks ALWAYS_INLINE, a macro that is empty when assertions are on."""
    return Accessor(name, steps, inline=Inline.IF_NO_ASSERTIONS, assertions=assertions)


CLASS_POINTER = (Holder.OBJECT, "klass_")
GET_CLASS = forced("GetClass", forced("GetFieldObject", Word(*CLASS_POINTER, Access.PLAIN)))
GET_CLASS_FLAGS = forced("GetClassFlags", forced("GetField32", Word(Holder.CLASS, "class_flags_")))
SIZE_OF = "SizeOf"
"""The name of the accessor by which a collector takes an object's size. Its steps differ by kind."""
