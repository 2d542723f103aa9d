"""A model of the caches that marking runs through."""
