"""The spaces of an ART heap."""

from enum import IntEnum


class Space(IntEnum):
    APP = 0
    ZYGOTE = 1
    IMAGE = 2

    @property
    def label(self) -> str:
        return self.name.lower()


SPACE_NAMES = tuple(space.label for space in Space)
