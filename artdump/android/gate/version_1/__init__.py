"""Reads what version 1 of the budget file meant, until `check --update` has rewritten it."""
