"""ART's own C++ types, release by release. Every size and offset of theirs is asked for here, by name."""
