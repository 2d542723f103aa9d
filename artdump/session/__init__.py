"""One opened input, and what an analysis of it is."""
