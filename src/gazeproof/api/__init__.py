"""The functions that researchers call: a table in, a result with its figure out."""
