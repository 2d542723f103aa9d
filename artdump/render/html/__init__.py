"""Renders a document as one HTML file. Only `assets/` makes markup."""
