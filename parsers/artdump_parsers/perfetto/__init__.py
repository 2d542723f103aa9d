"""Java heap graphs in Perfetto traces."""
