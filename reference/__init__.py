"""Exact linear regression and CART."""

from reference.errors import InputError

__all__ = ["InputError"]
