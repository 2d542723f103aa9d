"""Decodes many protobuf messages of one type into columns. One compiled loop serves every type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bools, Bytes, Integers, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.model.names import Names
from artdump_parsers.perfetto.schema import LONGEST_VARINT, WIRE_BITS, Wire

_SKIPPED, _NUMBER, _LIST, _PART = range(4)
_ITEMS_AT_FIRST_TRY = 1 << 23


class Spans(NamedTuple):
    """Where messages or strings lie in `data`."""

    data: Bytes
    starts: Longs
    ends: Longs

    @classmethod
    def whole(cls, data: Bytes) -> "Spans":
        return cls(data, np.zeros(1, np.int64), np.array([len(data)], np.int64))

    def take(self, rows: Integers | Bools | slice) -> "Spans":
        return Spans(self.data, self.starts[rows], self.ends[rows])

    def as_names(self) -> Names:
        return Names(self.data, self.starts, self.ends - self.starts)


class Lists(NamedTuple):
    """The values of a repeated integer field: message `i` has `values[starts[i]:starts[i + 1]]`."""

    starts: Longs
    values: Longs


class _Plan(NamedTuple):
    """Indexed by field number."""

    treatments: Bytes
    columns: Bytes


class _Output(NamedTuple):
    numbers: Longs
    item_starts: Longs
    """Indexed by repeated field, then by message."""
    items: Longs
    """A part takes two: its start and its end. Those that do not fit are only counted."""
    totals: Longs
    stops: Longs


@dataclass(frozen=True)
class Messages:
    spans: Spans
    _plan: _Plan
    _output: _Output

    def __len__(self) -> int:
        return len(self.spans.starts)

    @property
    def stops(self) -> Longs:
        """Where each message's first malformed field begins; its end if it has none."""
        return self._output.stops

    @property
    def faults(self) -> int:
        return int((self.stops != self.spans.ends).sum())

    def number(self, field: int) -> Longs:
        """0 where absent. Values of 2**63 and more are negative."""
        column: Longs = self._output.numbers[self._plan.columns[field]]
        return column

    def lists(self, field: int) -> Lists:
        column, output = self._plan.columns[field], self._output
        return Lists(output.item_starts[column], output.items[column, : output.totals[column]])

    def parts(self, field: int) -> Spans:
        """Those of all the messages, in order."""
        bounds = self.lists(field).values
        return Spans(self.spans.data, bounds[::2].copy(), bounds[1::2].copy())

    def part_counts(self, field: int) -> Longs:
        return np.diff(self.lists(field).starts) // 2

    def first_parts(self, field: int) -> Spans:
        """One for each message, which is empty where the field is absent."""
        starts, bounds = self.lists(field)
        bounds = np.append(bounds, [0, 0])
        rows = np.where(np.diff(starts) > 0, starts[:-1], len(bounds) - 2)
        return Spans(self.spans.data, bounds[rows], bounds[rows + 1])

    def longest(self, field: int) -> int:
        """The bytes of its longest part."""
        bounds = self.lists(field).values
        return int((bounds[1::2] - bounds[::2]).max(initial=0))

    def texts(self, field: int) -> list[str]:
        return self.first_parts(field).as_names().to_list()


def decode(
    spans: Spans, *, numbers: Sequence[int] = (), lists: Sequence[int] = (), parts: Sequence[int] = ()
) -> Messages:
    """The fields to keep: single integers; repeated ones, packed or not; and strings or nested messages."""
    repeated, count = [*lists, *parts], len(spans.starts)
    plan = _Plan(*np.zeros((2, max([*numbers, *repeated]) + 1), np.uint8))
    for treatment, fields in ((_NUMBER, numbers), (_LIST, lists), (_PART, parts)):
        plan.treatments[list(fields)] = treatment
    plan.columns[list(numbers)], plan.columns[repeated] = range(len(numbers)), range(len(repeated))
    # The kernel is compiled once, for read-only bytes.
    data = spans.data.view()
    data.flags.writeable = False
    # No item is shorter than a byte, and pages that stay untouched cost nothing.
    room = min(int((spans.ends - spans.starts).sum()), _ITEMS_AT_FIRST_TRY)
    while True:
        output = _Output(
            numbers=np.zeros((len(numbers), count), np.int64),
            item_starts=np.zeros((len(repeated), count + 1), np.int64),
            items=np.empty((len(repeated), room), np.int64),
            totals=np.zeros(len(repeated), np.int64),
            stops=np.empty(count, np.int64),
        )
        _decode(data, np.ascontiguousarray(spans.starts), np.ascontiguousarray(spans.ends), plan, output)
        needed = int(output.totals.max(initial=0))
        if needed <= room:
            return Messages(spans, plan, output)
        room = needed


@helper
def _varint(data: Bytes, position: int, end: int) -> tuple[int, int]:
    """The value and the position after it, which is past `end` if it is cut off or too long."""
    value = shift = 0
    while position < end and shift < 7 * LONGEST_VARINT:
        byte = int(np.int64(data[np.uint64(position)]))
        value |= (byte & 0x7F) << shift
        position += 1
        if byte < 0x80:
            return value, position
        shift += 7
    return 0, end + 1


@helper
def _append(output: _Output, column: int, value: int) -> None:
    total = output.totals[column]
    if total < output.items.shape[1]:
        output.items[column, np.uint64(total)] = value
    output.totals[column] = total + 1


@kernel
def _decode(data: Bytes, starts: Longs, ends: Longs, plan: _Plan, output: _Output) -> None:
    for message in range(len(starts)):
        position, end = starts[message], ends[message]
        while position < end:
            key, first = _varint(data, position, end)
            field, wire = key >> WIRE_BITS, key & ((1 << WIRE_BITS) - 1)
            value, after = 0, end + 1
            if wire == Wire.VARINT.value or wire == Wire.DELIMITED.value:
                value, after = _varint(data, first, end)
                if wire == Wire.DELIMITED.value:
                    first, after = after, after + value if 0 <= value <= end - after else end + 1
            elif wire == Wire.FIXED_64.value:
                after = first + 8
            elif wire == Wire.FIXED_32.value:
                after = first + 4
            if after > end or field <= 0:
                break
            if field < len(plan.treatments):
                treatment, column = plan.treatments[field], plan.columns[field]
                if wire == Wire.VARINT.value:
                    if treatment == _NUMBER:
                        output.numbers[column, message] = value
                    elif treatment == _LIST:
                        _append(output, column, value)
                elif wire == Wire.DELIMITED.value and treatment == _PART:
                    _append(output, column, first)
                    _append(output, column, after)
                elif wire == Wire.DELIMITED.value and treatment == _LIST:
                    while first < after:
                        value, first = _varint(data, first, after)
                        _append(output, column, value)
                    if first > after:
                        break
            position = after
        output.stops[message] = position
        for repeated in range(len(output.totals)):
            output.item_starts[repeated, message + 1] = output.totals[repeated]
