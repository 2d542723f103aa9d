"""Words the faults of a file's outline: where each is, and what it cost."""

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.hprof.outline import Faults, Harm
from artdump_parsers.hprof.records import RECORD_HEADER
from artdump_parsers.hprof.shapes import HEADER_SIZE
from artdump_parsers.io.signatures import HPROF_MAGIC
from artdump_parsers.plurals import counted


def describe_faults(data: Bytes, faults: Faults) -> list[str]:
    """At most two sentences: one for the first fault and the sum of the rest, and one for a cut."""
    others, cuts = faults.take(~faults.are_cuts), faults.take(faults.are_cuts)
    sentences = [_describe_first(data, each) for each in (others, cuts) if len(each.harms)]
    if len(others.harms) > 1:
        lost = int((others.ends - others.starts)[1:].sum())
        sentences[0] += f"; {counted(len(others.harms) - 1, 'more fault')} cost {counted(lost, 'byte')}"
    return sentences


def _describe_first(data: Bytes, faults: Faults) -> str:
    harm, record, start, end = (int(column[0]) for column in faults)
    size, body, lost = len(data), record + HEADER_SIZE, counted(end - start, "byte")
    stated = RECORD_HEADER.parse(data[record:body].tobytes()).length if body <= size else 0
    verb = "is" if end - start == 1 else "are"
    fate = f"the last {lost} {verb} lost" if end == size else f"{lost} from there {verb} lost"
    claim = f"the record at byte {record:,} states a length of {stated:,}"
    if harm not in (Harm.CUT, Harm.NO_RECORD, Harm.ZEROS) and end == size > start and body + stated > size:
        return f"{claim} with {counted(size - body, 'byte')} left, so {fate}"
    match Harm(harm):
        case Harm.CUT if body > size:
            return f"the file is cut off at byte {size:,}, inside a record's header"
        case Harm.CUT:
            return (
                f"the file is cut off at byte {size:,}, {counted(body + stated - size, 'byte')} before the"
                f" end of a record; the last good record ends at byte {start:,}"
            )
        case Harm.ABANDONED:
            return f"the writer stopped at byte {start:,}, before it filled in the heap's length"
        case Harm.ZEROS:
            return f"the data gives way to zeros at byte {start:,}, so {fate}"
        case Harm.NO_RECORD if data[start : start + len(HPROF_MAGIC)].tobytes() == HPROF_MAGIC:
            return (
                f"another dump begins at byte {start:,}, as `>>` leaves it, so names may be mixed up;"
                f" `tail -c +{start + 1}` gives that dump alone"
            )
        case Harm.NO_RECORD:
            return f"there is no valid record at byte {start:,}, so {fate}"
        case Harm.WRONG_TAG:
            return f"the heap segment at byte {record:,} has the wrong tag {data[record]:#04x}"
        case Harm.WRONG_LENGTH | Harm.UNFILLED_LENGTH:
            if start == record:
                return f"{claim}, past the end of the file, so {fate}"
            return f"{claim} but holds {counted(start - body, 'byte')}, which were read"
        case Harm.UNKNOWN_TAG:
            what = f"an unknown tag {data[start]:#04x}"
        case Harm.OVERRUN:
            what = "a record that overruns its segment"
        case Harm.MALFORMED:
            what = "a malformed record"
    return f"lost {lost} of the heap to {what} at byte {start:,}"
