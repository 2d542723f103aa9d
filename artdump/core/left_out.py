"""The notice for one of many inputs that a result does without."""

from artdump_parsers.notices import Notice, loss


def left_out(code: str, name: str, cause: str, advice: str, others: int = 0) -> Notice:
    """`cause` and `advice` are as an InputError has them. `others` were left out for the same cause."""
    subject = f"{name} and {others} more are" if others else f"{name} is"
    return loss(code, f"{subject} left out: {cause}", advice[:1].lower() + advice[1:])
