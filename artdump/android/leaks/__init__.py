"""Objects that should be gone and are not: rules as data, and leaks grouped by cause."""
