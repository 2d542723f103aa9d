"""Words the faults of a file's outline: where each is, and what it cost."""

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.hprof.outline import Faults, Harm
from artdump_parsers.hprof.records import RECORD_HEADER
from artdump_parsers.hprof.shapes import HEADER_SIZE
from artdump_parsers.io.signatures import HPROF_MAGIC
from artdump_parsers.notices import Notice, loss
from artdump_parsers.plurals import counted


def describe_faults(data: Bytes, faults: Faults) -> list[Notice]:
    """At most two losses: one for the first fault and the sum of the rest, and one for a cut."""
    others, cuts = faults.take(~faults.are_cuts), faults.take(faults.are_cuts)
    losses = [_describe_first(data, each) for each in (others, cuts) if len(each.harms)]
    if len(others.harms) > 1:
        lost = int((others.ends - others.starts)[1:].sum())
        rest = f"{counted(len(others.harms) - 1, 'more fault')} cost {counted(lost, 'byte')}"
        losses[0] = losses[0]._replace(cause=f"{losses[0].cause}; {rest}")
    return losses


def _describe_first(data: Bytes, faults: Faults) -> Notice:
    harm, record, start, end = (int(column[0]) for column in faults)
    size, body, lost = len(data), record + HEADER_SIZE, counted(end - start, "byte")
    stated = RECORD_HEADER.parse(data[record:body].tobytes()).length if body <= size else 0
    verb = "is" if end - start == 1 else "are"
    fate = f"the last {lost} {verb} lost" if end == size else f"{lost} from there {verb} lost"
    claim = f"the record at byte {record:,} states a length of {stated:,}"
    if harm not in (Harm.CUT, Harm.NO_RECORD, Harm.ZEROS) and end == size > start and body + stated > size:
        return loss("damaged", f"{claim} with {counted(size - body, 'byte')} left, so {fate}")
    match Harm(harm):
        case Harm.CUT if body > size:
            return loss("cut_off", f"the file is cut off at byte {size:,}, inside a record's header")
        case Harm.CUT:
            return loss(
                "cut_off",
                f"the file is cut off at byte {size:,}, {counted(body + stated - size, 'byte')} before the"
                f" end of a record; the last good record ends at byte {start:,}",
            )
        case Harm.ABANDONED:
            cause = f"the writer stopped at byte {start:,}, before it filled in the heap's length"
            return loss("unfinished", cause)
        case Harm.ZEROS:
            return loss("damaged", f"the data gives way to zeros at byte {start:,}, so {fate}")
        case Harm.NO_RECORD if data[start : start + len(HPROF_MAGIC)].tobytes() == HPROF_MAGIC:
            return loss(
                "dumps_joined",
                f"another dump begins at byte {start:,}, as `>>` leaves it, so names may be mixed up",
                f"`tail -c +{start + 1}` gives that dump alone",
            )
        case Harm.NO_RECORD:
            return loss("damaged", f"there is no valid record at byte {start:,}, so {fate}")
        case Harm.WRONG_TAG:
            cause = f"the heap segment at byte {record:,} has the wrong tag {data[record]:#04x}"
            return loss("damaged", cause)
        case Harm.WRONG_LENGTH | Harm.UNFILLED_LENGTH:
            if start == record:
                return loss("damaged", f"{claim}, past the end of the file, so {fate}")
            return loss("wrong_length", f"{claim} but holds {counted(start - body, 'byte')}, which were read")
        case Harm.UNKNOWN_TAG:
            what = f"an unknown tag {data[start]:#04x}"
        case Harm.OVERRUN:
            what = "a record that overruns its segment"
        case Harm.MALFORMED:
            what = "a malformed record"
    return loss("damaged", f"lost {lost} of the heap to {what} at byte {start:,}")
