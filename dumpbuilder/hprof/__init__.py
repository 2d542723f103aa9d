"""Writes a built heap, or any records at all, as HPROF."""
