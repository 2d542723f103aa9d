"""Where a page's links lead. The offline page has only its own sections."""

import re
from collections.abc import Collection

from artdump.render.document import Target

Part = tuple[str, str | None]
"""A piece of text, and the address that it leads to."""

_ID = re.compile(r"(?<![\w+/])(0x[0-9a-f]+)\b")


class Site:
    is_live = False

    def __init__(self, anchors: Collection[str] = ()) -> None:
        self._anchors = anchors

    def address(self, target: Target | None) -> str | None:
        return f"#{target.view}" if target and not target.arguments and target.view in self._anchors else None

    def page_of(self, listed: str) -> int:
        """Which page a view shows of the long list that has this name."""
        return 0

    def has_object(self, id: str) -> bool:
        return False

    def parts(self, text: str, target: Target | None = None) -> list[Part]:
        """Without a target, each object's id in the text leads to that object."""
        if not self.is_live or (target and self.address(target)):
            return [(text, self.address(target))]
        return [
            (
                piece,
                self.address(Target("show", {"id": piece})) if place % 2 and self.has_object(piece) else None,
            )
            for place, piece in enumerate(_ID.split(text))
            if piece
        ]
