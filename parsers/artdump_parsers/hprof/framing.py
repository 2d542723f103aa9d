"""Gets from a file's bytes to standard HPROF and its outline, undoing what was done to it on the way."""

from dataclasses import replace
from typing import NamedTuple

from artdump_parsers.errors import InputError
from artdump_parsers.hprof.outline import Outline, read_outline
from artdump_parsers.hprof.records import ANDROID_VERSION, FILE_HEADER, ID_SIZES, VERSIONS
from artdump_parsers.hprof.shapes import Dump, shapes_for
from artdump_parsers.hprof.shrinkers import KOOM, TAILOR, Shrinker
from artdump_parsers.io import transit
from artdump_parsers.io.opening import Source
from artdump_parsers.io.signatures import HPROF_MAGIC, is_tailored
from artdump_parsers.notices import Notice

CAPTURE_AGAIN = "Capture it again, and wait until the file stops growing before you copy it"


class Framed(NamedTuple):
    source: Source
    version: str
    dump: Dump
    outline: Outline
    shrinker: Shrinker | None = None
    """The one whose own format this was."""
    repairs: tuple[Notice, ...] = ()

    @property
    def time(self) -> int:
        return int(FILE_HEADER.parse(self.source.head).milliseconds)


def frame(source: Source, is_in_doubt: bool = False) -> Framed:
    """`is_in_doubt` looks into every segment even if the top-level records add up."""
    skipped = transit.text_ahead_of(HPROF_MAGIC, source.data[: transit.MOST_TEXT_AHEAD].tobytes())
    source = replace(source, data=source.data[skipped:])
    found = _frame(source, is_in_doubt)
    if found.source.losses or len(found.outline.faults.harms):
        found = _without_transit_damage(source, is_in_doubt) or found
    if skipped:
        found = found._replace(repairs=(transit.skipped_text(skipped), *found.repairs))
    return found


def _without_transit_damage(source: Source, is_in_doubt: bool) -> Framed | None:
    if transit.is_reencoded(source.data):
        raise InputError(source.path, *transit.REENCODED)
    returns, line_feeds = transit.added_returns(source.data)
    # The file may itself have had a CR ahead of each of its few LFs, so fewer are tried too.
    for count in range(returns, 0, -1):
        found = _frame(transit.without_returns(source, count), is_in_doubt)
        is_whole = not found.source.losses and not len(found.outline.faults.harms)
        if is_whole or (line_feeds >= transit.FEWEST_LINE_FEEDS and _is_only_cut(found)):
            return found._replace(repairs=(transit.undone_returns(count, line_feeds),))
    if returns and line_feeds >= transit.FEWEST_LINE_FEEDS:
        raise InputError(source.path, *transit.AMBIGUOUS_LINE_ENDS)
    return None


def _is_only_cut(found: Framed) -> bool:
    """Or only followed by text, which is then all that can be wrong after the last record."""
    faults, snapshots = found.outline.faults, found.outline.snapshots()
    is_after_end = bool(snapshots) and snapshots[-1].is_closed and faults.starts >= found.outline.ends[-1]
    return bool((faults.are_cuts | is_after_end).all()) and all(
        each.code == "cut_off" for each in found.source.losses
    )


def _frame(source: Source, is_in_doubt: bool) -> Framed:
    shrinker = None
    if is_tailored(source.head):
        from artdump_parsers.hprof.tailor import from_tailor

        source, shrinker = from_tailor(source), TAILOR
    version, dump = _read_header(source)
    outline = None if is_in_doubt else read_outline(dump)
    if outline is None:
        from artdump_parsers.hprof.koom import from_koom
        from artdump_parsers.hprof.salvage import salvage_outline

        may_be_kooms = shrinker is None and version == ANDROID_VERSION
        if may_be_kooms and (rewritten := from_koom(source.path, dump)) is not None:
            dump, shrinker = Dump(rewritten, dump.shapes), KOOM
            outline = None if is_in_doubt else read_outline(dump)
        outline = outline or salvage_outline(dump)
    return Framed(source, version, dump, outline, shrinker)


def _read_header(source: Source) -> tuple[str, Dump]:
    head = source.head[: FILE_HEADER.sizeof()]
    if len(head) < FILE_HEADER.sizeof():
        cause = f"the file is cut off inside its header, at byte {len(head)}"
        raise InputError(source.path, cause, CAPTURE_AGAIN)
    version = next((known for known in VERSIONS if head.startswith(HPROF_MAGIC + known.encode())), None)
    if version is None:
        cause = f"its HPROF version is none of {', '.join(VERSIONS)}"
        raise InputError(source.path, cause, "If a tool shrank it, restore it with that tool first")
    after_version = head[len(HPROF_MAGIC + version.encode()) :]
    if after_version.startswith(b", created"):
        cause = "this is the old hprof agent's text report, not a binary heap dump"
        raise InputError(source.path, cause, "Run the agent with heap=dump,format=b")
    if after_version[0] != 0:
        if transit.is_text(head):
            raise InputError(source.path, *transit.REENCODED)
        raise InputError(source.path, "its header is damaged after the version", transit.COPY_AS_BINARY)
    id_size = FILE_HEADER.parse(head).id_size
    if id_size not in ID_SIZES:
        cause = f"its header is damaged: it gives ids {id_size:,} bytes, not 4 or 8"
        raise InputError(source.path, cause, transit.COPY_AS_BINARY)
    return version, Dump(source.data, shapes_for(id_size))
