"""The threads' stacks, and the frame that each local variable is in."""

import re

import numpy as np

from artdump.heap.class_names import simple_name
from artdump_parsers.compute.columns import Bools
from artdump_parsers.model.snapshot import Frame, Roots


class Stacks:
    def __init__(self, by_thread: dict[int, list[Frame]], libraries: re.Pattern[str]) -> None:
        self.by_thread, self._libraries = by_thread, libraries

    def frames_of(self, roots: Roots) -> list[Frame | None]:
        found: list[Frame | None] = [None] * len(roots.objects)
        for row in np.flatnonzero(roots.frames >= 0).tolist() if any(self.by_thread.values()) else ():
            stack, depth = self.by_thread.get(int(roots.threads[row]), []), roots.frames[row]
            found[row] = stack[depth] if depth < len(stack) and stack[depth].method else None
        return found

    def is_own_code(self, roots: Roots) -> Bools:
        is_own, rows = np.zeros(len(roots.objects), np.bool_), np.flatnonzero(roots.frames >= 0)
        is_own[rows] = [each is not None and self.is_own(each) for each in self.frames_of(roots.take(rows))]
        return is_own

    def is_own(self, frame: Frame) -> bool:
        return bool(frame.method) and not self._libraries.match(frame.class_name)


def method_words(frame: Frame) -> str:
    """A lambda goes by the method that it was written in, since its number changes with the build."""
    method = re.sub(r"^lambda\$(\w+)\$\d+$", r"\1", frame.method)
    return f"{simple_name(frame.class_name)}.{method}"


def frame_words(frame: Frame) -> str:
    lambda_ = "a lambda of " * frame.method.startswith("lambda$")
    return lambda_ + method_words(frame) + (f" ({frame.file}:{frame.line})" if frame.line else "")
