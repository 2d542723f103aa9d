"""Tells a trace from its first bytes. It has no magic, so they must read as protobuf packets."""

from artdump_parsers.perfetto.schema import LONGEST_VARINT, WIRE_BITS, Trace, Wire

PACKET_KEY = Trace.PACKET << WIRE_BITS | Wire.DELIMITED
_FIXED_SIZES = {Wire.FIXED_64.value: 8, Wire.FIXED_32.value: 4}


def is_trace(head: bytes) -> bool:
    # The packet's key is a line feed, and much text happens to be well-formed protobuf.
    if all(byte >= 0x20 or byte in b"\t\r\n" for byte in head):
        return False
    position = fields = 0
    follows_sound_packet = False
    try:
        while head[position] == PACKET_KEY:
            # Damage in a later packet is for the reader to report.
            follows_sound_packet = fields > 0
            length, position = _varint(head, position + 1)
            end = position + length
            while position < end:
                position = _skip_field(head, position)
                fields += position <= end
            if position != end:
                break
    except IndexError:
        return fields > 0
    except ValueError:
        pass
    return follows_sound_packet


def _varint(head: bytes, position: int) -> tuple[int, int]:
    value = 0
    for count in range(LONGEST_VARINT):
        value |= (head[position + count] & 0x7F) << 7 * count
        if head[position + count] < 0x80:
            return value, position + count + 1
    raise ValueError


def _skip_field(head: bytes, position: int) -> int:
    key, position = _varint(head, position)
    number, wire = divmod(key, 1 << WIRE_BITS)
    if not number or wire not in list(Wire):
        raise ValueError
    if wire in _FIXED_SIZES:
        return position + _FIXED_SIZES[wire]
    value, position = _varint(head, position)
    return position + value * (wire == Wire.DELIMITED)
