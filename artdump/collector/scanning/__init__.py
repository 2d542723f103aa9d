"""Scanners as data: which words are loaded to find the references of each kind of object."""
