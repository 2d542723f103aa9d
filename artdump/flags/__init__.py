"""ART's class flags: their numberings, how to rebuild them, and what the field costs."""
