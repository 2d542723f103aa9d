"""Feeds artdump's parsers with mutants of built files. `python -m fuzzing --help` tells how."""
