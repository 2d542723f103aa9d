"""The heaviest paths of a heap, with their names."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from artdump.core.paths import Link, Path, Step
from artdump_parsers.notices import Notice

FEW = 3
"""More objects than this are a crowd, rather than each a thing of its own."""


@dataclass(eq=False)
class Owner:
    """A path. Its bytes include those of every longer one."""

    parent: "Owner | None"
    step: Step
    """The path's last."""
    key: str
    """Tells it from its siblings, and is the same in another dump of the app."""
    is_own_code: bool
    java_bytes: int
    native_bytes: int
    instances: int
    """Those that the path's last step leads to."""
    class_name: str
    """Of the heaviest of them."""
    is_one_class: bool
    is_leaf: bool
    """Whether those are strings or primitive arrays."""
    node: int
    example: int
    """The heaviest of them."""
    example_id: int
    children: list["Owner"] = field(default_factory=list)
    is_pool: bool = False
    is_capture: bool = False
    """Whether the last step is what one of the app's lambdas or inner classes captured."""
    is_known_by_sharers: bool = False
    """For shared strings, arrays and collections. Their siblings of one class have the same key."""

    @property
    def link(self) -> Link:
        return self.step.link

    @property
    def path(self) -> Path:
        return Path([*(self.parent.path if self.parent else ()), self.step])

    @property
    def shared_start(self) -> "Owner | None":
        """The last shared objects on this path."""
        return self if self.link is Link.SHARED else self.parent and self.parent.shared_start


class OwnerTree(NamedTuple):
    starts: list[Owner]
    java_bytes: int
    native_bytes: int
    """Both of all that is held."""
    notices: tuple[Notice, ...] = ()

    def by_spelling(self) -> dict[str, list[Owner]]:
        found, left = defaultdict(list), list(self.starts)
        while left:
            left += (owner := left.pop()).children
            for spelling in owner.path.spellings():
                found[spelling].append(owner)
        return found
