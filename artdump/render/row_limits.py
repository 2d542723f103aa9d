"""How many rows people see unless they ask. A command needs these before it has imported pandas."""

TOP_ROWS = 25
MOST_TOP_ROWS = 50
"""No table whose rows are slow to make shows more."""
