"""Reads the names of classes and fields from dex files, which images refer to by index alone."""
