"""The analyses of one heap, each declared once. See "Adding an analysis" in docs/architecture.md.

A declaration's function imports what computes its tables only when it is called.
"""
