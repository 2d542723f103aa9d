"""Tables to text, JSON, CSV and Markdown. Nothing here computes a result."""
