"""The search among subsets of a nominal feature's levels."""
