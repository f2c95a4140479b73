"""Solves one env for 64-bit Windows, in a process of its own: conda packages by rattler, wheels by uv."""
