"""The fast search for the best split of every node at one depth.

Floats score all candidates, under the error bound in `layer`. Those that the bound cannot
separate from a node's best are compared exactly in `choice`.
"""
