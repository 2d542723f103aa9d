"""Bytes to columns. Internal to artdump: the supported interface is the `artdump` package."""
