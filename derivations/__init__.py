"""Symbolic derivations, and the checks that tie the library to them."""
