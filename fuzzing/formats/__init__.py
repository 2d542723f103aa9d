"""For each format: its seeds, where their parts lie, and how a mutant is read."""
