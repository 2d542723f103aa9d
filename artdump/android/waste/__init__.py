"""Bytes that buy nothing: repeated contents, bitmaps and empty collections."""
