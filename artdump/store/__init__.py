"""Tables as files, and under SQL."""
