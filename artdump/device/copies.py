"""Notices one dump given twice, such as plain and compressed."""

from hashlib import sha256

from artdump.device.reduction import Reduction
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted


class Copies:
    def __init__(self) -> None:
        self._first_labels: dict[tuple[str, bytes], str] = {}
        self._repeats: list[tuple[str, str]] = []

    def note(self, process_name: str, label: str, reduction: Reduction) -> None:
        digest = sha256()
        for table in (
            reduction.objects,
            reduction.bytes,
            reduction.loads.by_kind,
            reduction.app_class_ids,
        ):
            digest.update(table.tobytes())
        key = process_name, digest.digest()
        if key in self._first_labels:
            self._repeats.append((label, self._first_labels[key]))
        else:
            self._first_labels[key] = label

    @property
    def notices(self) -> list[Notice]:
        if not self._repeats:
            return []
        copy, original = self._repeats[0]
        cause = (
            f"counted {counted(len(self._repeats), 'likely duplicate')} as separate processes;"
            f" {copy} seems to be the same dump as {original}"
        )
        return [warning("duplicate_dumps", cause)]
