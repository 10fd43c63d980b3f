"""Generating laws: the only code that knows the truth."""
