"""What a worker is told of the user's options."""

from typing import NamedTuple

from artdump.collector.choices import Request
from artdump.collector.scanning.scanner import Scanner


class Settings(NamedTuple):
    android: str | None = None
    pointer_size: int | None = None
    request: Request = Request()
    scanner: Scanner | str = "after"
    class_bytes: int = 0
    header_bytes: int = 0
