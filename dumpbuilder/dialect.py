"""Which runtime a built heap imitates."""

from dataclasses import dataclass

from artdump_parsers.vm.releases import RELEASES, Release

DIALECTS = ("dalvik", *RELEASES, "jvm")

_AGE = {name: position for position, name in enumerate(RELEASES)}


@dataclass(frozen=True)
class Dialect:
    name: str
    pointer_size: int = 8

    def __post_init__(self) -> None:
        if self.name not in DIALECTS:
            raise ValueError(f"unknown dialect {self.name!r}; choose from {', '.join(DIALECTS)}")
        if self.pointer_size not in (4, 8):
            raise ValueError(f"pointers have 4 or 8 bytes, not {self.pointer_size}")

    @property
    def is_art(self) -> bool:
        return self.name in RELEASES

    @property
    def is_dalvik(self) -> bool:
        return self.name == "dalvik"

    @property
    def is_jvm(self) -> bool:
        return self.name == "jvm"

    @property
    def release(self) -> Release:
        return RELEASES[self.name]

    def since(self, release: str) -> bool:
        """Whether this is ART, of that release or a later one."""
        return self.is_art and _AGE[self.name] >= _AGE[release]

    @property
    def flag_scheme(self) -> str:
        """A runtime that has no class flags is given Android 14's."""
        return (self.release.flag_scheme if self.is_art else None) or "A"

    @property
    def inline_strings(self) -> bool:
        return self.since("6")

    @property
    def overflow_bitmap(self) -> bool:
        return self.since("15-qpr2")

    def nearest_space(self, space: str) -> str:
        """Dalvik has no image and HotSpot no zygote, yet one test should serve every dialect."""
        if space not in ("app", "zygote", "image"):
            raise ValueError(f"unknown space {space!r}; choose from app, zygote, image")
        if self.is_jvm:
            return "app"
        return "zygote" if self.is_dalvik and space == "image" else space
