"""What a kernel may call that Python has no way to say. The compiler supplies the instructions."""

from typing import Any


def prefetch(array: Any, index: Any) -> None:
    """Has the processor begin to load an element. The index need not be in range."""
