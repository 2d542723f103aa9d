"""Protobuf fields as Perfetto's own library writes them."""

from collections.abc import Iterable

from artdump_parsers.perfetto.schema import WIRE_BITS, Wire

_LENGTH_BYTES = 4


def varint(value: int) -> bytes:
    value %= 1 << 64
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def key(field: int, wire: Wire) -> int:
    return field << WIRE_BITS | wire


def number(field: int, value: int) -> bytes:
    return varint(key(field, Wire.VARINT)) + varint(value)


def blob(field: int, content: bytes | str) -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return varint(key(field, Wire.DELIMITED)) + varint(len(data)) + data


def packed(field: int, values: Iterable[int]) -> bytes:
    return blob(field, b"".join(map(varint, values)))


def message(field: int, *parts: bytes) -> bytes:
    """Its length is filled in afterwards on a device, so it is padded to a fixed width."""
    body = b"".join(parts)
    length = bytes(
        len(body) >> 7 * at & 0x7F | 0x80 * (at < _LENGTH_BYTES - 1) for at in range(_LENGTH_BYTES)
    )
    return varint(key(field, Wire.DELIMITED)) + length + body
