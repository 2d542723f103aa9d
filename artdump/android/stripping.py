"""What is left of a text in a dump that was stripped for privacy."""

# Shark's stripper writes question marks, into one byte of a char or both, and others write zeros.
_FILLERS = "?\0\u3f3f\u3f00"


def is_blanked(text: str | None) -> bool:
    return text is None or not text.strip(_FILLERS)
