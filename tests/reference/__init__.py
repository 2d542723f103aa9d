"""Slow, plain implementations that the compiled ones are tested against.

They share only the record declarations and value types with the product, so that a mistake has to be
made twice to go unnoticed.
"""
