"""The one place where the bytes of a text file become text."""

from json import detect_encoding


def decode_text(data: bytes | memoryview, errors: str = "strict") -> str:
    """Reads UTF-8, UTF-16 and UTF-32, with or without a byte order mark. No code page is ever guessed.

    Raises:
        UnicodeDecodeError: The data is none of those, and `errors` is "strict".
    """
    return str(data, detect_encoding(bytes(data[:4])), errors)
