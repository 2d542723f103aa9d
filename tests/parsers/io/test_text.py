"""Text files, however they were saved."""

import pytest

from artdump_parsers.io.text import decode_text

TEXT = "version = 1  # Café 🙂\r\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_form_of_unicode_is_read(encoding, mark):
    data = (mark + TEXT).encode(encoding)
    assert decode_text(data) == decode_text(memoryview(data)) == TEXT


def test_no_code_page_is_guessed():
    with pytest.raises(UnicodeDecodeError):
        decode_text("Café au lait".encode("cp1252"))
    assert decode_text("Café au lait".encode("cp1252"), "replace") == "Caf\ufffd au lait"
