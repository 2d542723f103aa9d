"""Which of an analysis's parameters a request may set."""

from typing import Any

from artdump.session.analysis import Analysis, Parameter


def offered(analysis: Analysis[Any]) -> dict[str, Parameter]:
    """A request names no file, since a scanner's is run. Limits and values are the server's to set."""
    return {
        name: each
        for name, each in analysis.parameters.items()
        if each.option.is_offered and not each.option.is_file and name not in ("limit", "values")
    }
