"""From a path to mapped bytes: streams, compression, archives, and damage in transit."""
