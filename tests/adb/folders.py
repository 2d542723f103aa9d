from pathlib import Path

from artdump.adb.manifest import read_manifest


def names_in(folder):
    return sorted(each.name for each in Path(folder).iterdir())


def saved_in(folder):
    return read_manifest(Path(folder, "capture.json"))


def failed_in(folder):
    return [failure.process for failure in saved_in(folder).failures]
