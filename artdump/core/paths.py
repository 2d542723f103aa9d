"""A field path is a sequence of steps. It becomes text only to be shown; no code takes that text apart."""

import json
import re
from enum import StrEnum
from typing import NamedTuple

from artdump_parsers.model.snapshot import RootKind

ARROW = " → "

_NAMED_SHARERS = 3
# What a report prints around a path, as in "2 Bitmap shared by" and ": 12 Bitmap".
_COUNTS = re.compile(r"^[\d,]+ (?=\S+ shared by )|: [+-]?[\d,]+ [^→]*$")
_ROOT_WORDS = {
    RootKind.JNI_GLOBAL: "JNI global",
    RootKind.JNI_LOCAL: "JNI local",
    RootKind.JAVA_FRAME: "local variable",
    RootKind.THREAD_OBJECT: "thread",
    RootKind.VM_INTERNAL: "VM",
    RootKind.JNI_MONITOR: "JNI monitor",
    RootKind.UNKNOWN: "root",
    RootKind.ZYGOTE: "never collected: zygote",
    RootKind.APP_IMAGE: "never collected: app image",
}


def root_words(kind: RootKind) -> str:
    return _ROOT_WORDS.get(kind) or kind.name.lower().replace("_", " ")


class Link(StrEnum):
    STATIC = "static"
    ROOT = "root"
    FIELD = "field"
    CONTENTS = "contents"
    """An array's or a collection's elements, keys or values."""
    SHARED = "shared"
    """Objects that several paths hold."""
    CLASS = "class"
    """A class, or objects of it, where the path does not say what holds them."""
    GROUP = "group"
    """Stands for many paths or steps, such as the class objects."""


class Step(NamedTuple):
    link: Link
    name: str
    """For a root and for shared objects, their class without its package."""
    root: RootKind | None = None
    aliases: tuple[str, ...] = ()
    """For a static: its name without the package, and with it. For a local: without its method."""
    sharers: tuple[str, ...] = ()
    """The paths that hold shared objects, as they read, the most telling first."""
    is_widely_shared: bool = False
    """Whether the sharers are so many that none is named."""
    method: str = ""
    """That of a local variable, where the dump has stacks."""

    def __str__(self) -> str:
        """As it reads inside a longer path."""
        if self.root is not None:
            return f"({root_words(self.root)}{' in ' * bool(self.method)}{self.method}) {self.name}"
        return f"({_shared_words(self)})" if self.link is Link.SHARED else self.name


def _shared_words(step: Step) -> str:
    if step.is_widely_shared:
        return f"{step.name} shared by {len(step.sharers):,} paths"
    named = ", ".join(step.sharers[:_NAMED_SHARERS]) or "one another"
    more = len(step.sharers) - _NAMED_SHARERS
    return f"{step.name} shared by {named}" + (f" and {more:,} more" if more > 0 else "")


class Path(tuple[Step, ...]):
    __slots__ = ()

    def __str__(self) -> str:
        if len(self) == 1 and self[0].link is Link.SHARED:
            return _shared_words(self[0])
        return ARROW.join(map(str, self))

    def spellings(self) -> set[str]:
        """The texts by which a user may name it: as it is shown, and with or without a static's package."""
        first, *rest = self
        return {str(self), *(ARROW.join([alias, *map(str, rest)]) for alias in first.aliases)}

    def compact(self) -> str:
        """For the path to one reference, as in `Cache.sItems[3] → owner`."""
        origin, first, *rest = self
        return f"{origin}.{first}" + "".join(
            str(step) if step.link is Link.CONTENTS else f"{ARROW}{step}" for step in rest
        )


def typed_steps(text: str) -> list[str]:
    """Of a path as a user typed or pasted it. Only such input is ever split at its arrows."""
    return re.split(r"\s*(?:->|→)\s*", _COUNTS.sub("", re.sub(r"\r?\n +", " ", text.strip())))


def group_path(name: str) -> Path:
    return Path([Step(Link.GROUP, name)])


class ListedStep(NamedTuple):
    """A step as a table's column `steps` lists it."""

    link: Link
    name: str
    text: str
    """As it reads inside a longer path."""


def steps_cell(path: Path) -> str:
    """As JSON, so that the steps stay with their row through a merge, a file or a query."""
    listed = (
        {"link": step.link, "name": step.name} | ({} if (text := str(step)) == step.name else {"text": text})
        for step in path
    )
    return json.dumps(list(listed), ensure_ascii=False, separators=(",", ":"))


def steps_in(cell: str) -> list[ListedStep]:
    return [
        ListedStep(Link(each["link"]), each["name"], each.get("text", each["name"]))
        for each in json.loads(cell)
    ]
