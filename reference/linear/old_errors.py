"""Robust errors from a model file of version 2, whose fit may have had a rounded column.

Its meat covers only the earliest independent columns. The scores of the others follow from them.
"""

from dataclasses import replace

from flint import fmpq, fmpq_mat

from reference.linear.fit import LinearFit
from reference.linear.statistics.covariance import Covariance, Sandwich


def with_old_errors(fit: LinearFit, sandwich: Sandwich) -> LinearFit:
    """The fit with those errors, or marked as having none if they belong to another rank."""
    covariance = Covariance(fit._solution, sandwich)
    columns = [covariance.columns[k] for k in covariance.covered]
    found, terms = fit._solution.dependences.combinations, fit.moments.design.terms
    last_first = sorted(columns, key=lambda j: (j > 0 and terms[j - 1].code is None, j))[::-1]
    V = [[(found[j] | {j: fmpq(-1)}).get(k, 0) for k in last_first] for j in columns if j in found]
    if len(sandwich.meat) != len(columns) - len(V):
        return replace(fit, sandwich=replace(sandwich, meat=(), is_outdated=True))
    if V:  # Each row of the echelon form gives a later column in terms of the earliest ones.
        rows = (dict(zip(last_first, row, strict=True)) for row in fmpq_mat(V).rref()[0].tolist())
        later = {next(j for j in row if row[j]): row for row in rows}
        earliest = [j for j in columns if j not in later]
        T = fmpq_mat(
            [[-later[j][k] if j in later else int(j == k) for k in earliest] for j in columns]
        )
        meat = T * fmpq_mat([*map(list, sandwich.meat)]) * T.transpose()
        sandwich = replace(sandwich, meat=tuple(map(tuple, meat.tolist())))
    return replace(fit, sandwich=sandwich)
