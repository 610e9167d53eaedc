"""What the estimators share: scikit-learn checks the input, and loses none of its digits."""

from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from reference.data.cells import Cells
from reference.data.columns import (
    Column,
    Floats,
    Levels,
    Numbers,
    Rationals,
    Table,
    default_names,
    dense,
)
from reference.data.frames import time_units
from reference.data.inputs import ColumnLike, TableLike, as_numbers, as_table, as_weights
from reference.data.pairing import is_shuffled, require_order
from reference.errors import InputError
from reference.exact.integers import PRECISION, FloatArray

Seed: TypeAlias = int | np.random.RandomState | None


_NOT_A_TIME = -(2.0**63)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """scikit-learn ships no types, so those of what is inherited are stated here."""

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _time_units: dict[int, str]

    if TYPE_CHECKING:

        def score(
            self, X: TableLike, y: ColumnLike, sample_weight: ColumnLike | None = None
        ) -> float: ...
        def get_params(self, deep: bool = True) -> dict[str, object]: ...
        def set_params(self, **params: object) -> Self: ...

    def _to_fit(self, X: object, y: object, reset: bool = True) -> tuple[Table, Cells]:
        """X exactly, and y as scikit-learn reads it."""
        tags = get_tags(self)
        if is_shuffled(X) or is_shuffled(y):
            raise InputError(
                "X or y comes from a Dask shuffle, whose order of rows differs from run to run, "
                "and scikit-learn computes each apart; compute() or persist() their frame first"
            )
        floats, target = validate_data(
            self,
            X,
            y,
            reset=reset,
            multi_output=tags.target_tags.multi_output,
            y_numeric=tags.estimator_type == "regressor",
            **self._checks(),
        )
        if reset:
            self._time_units = time_units(X)
        return self._table(X, floats), dense(target)

    def _to_predict(self, X: object) -> Table:
        check_is_fitted(self)
        require_order(X, "predictions")
        return self._table(X, validate_data(self, X, reset=False, **self._checks()))

    def _checks(self) -> dict[str, object]:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return {"dtype": np.float64, "accept_sparse": "csr", "ensure_all_finite": finite}

    def _table(self, X: object, floats: FloatArray | csr_matrix) -> Table:
        """X exactly. `floats` is what scikit-learn made of it."""
        matrix, given = dense(floats), tuple(getattr(self, "feature_names_in_", ()))
        is_named = len(set(given)) == self.n_features_in_
        names = given if is_named else default_names(self.n_features_in_)
        is_single = _dtypes(X) == {np.dtype(np.float32)}
        if not self._time_units and (is_single or _is_held_exactly(X, matrix)):
            return Table.of_matrix(matrix, names, is_named, "float32" if is_single else "float64")
        matrix = self._with_times_checked(X, matrix)
        columns = exactly(X, matrix)
        if all(isinstance(c, Floats) and c.source == "float64" for c in columns):
            return Table.of_matrix(matrix, names, is_named)
        return Table(tuple(columns), names, len(matrix), is_named)

    def _with_times_checked(self, X: object, matrix: FloatArray) -> FloatArray:
        """scikit-learn turns a date into a count of its own unit, and NaT into −2⁶³."""
        units = time_units(X)
        for index in sorted({*units, *self._time_units}):
            given, fitted = (x.get(index, "plain numbers") for x in (units, self._time_units))
            if given != fitted:
                raise InputError(
                    f"column {index} counts {given}, but in the fit it counted {fitted}; "
                    "convert it to the type that was fitted"
                )
            if (missing := matrix[:, index] == _NOT_A_TIME).any():
                if not get_tags(self).input_tags.allow_nan:
                    raise InputError("is missing (NaT)", f"column {index}", missing.argmax())
                matrix = matrix.copy()
                matrix[missing, index] = np.nan
        return matrix


def _dtypes(given: object) -> set[object]:
    """The types of a frame's columns, or an array's one type. Anything else has only None."""
    return {*getattr(given, "dtypes", [getattr(given, "dtype", None)])}


def _is_held_exactly(given: object, floats: FloatArray) -> bool:
    """Whether the types of an array or a pandas frame show that its floats say all there is."""
    others = {getattr(dtype, "kind", None) for dtype in _dtypes(given) - {np.dtype(np.float64)}}
    return not others or (others <= {*"biu"} and abs(floats).max() < 2 ** (PRECISION - 1))


def exactly(given: object, converted: Cells) -> list[Numbers]:
    """The columns of a vector or matrix: as floats where those lose nothing, else as given."""
    floats = converted.astype(np.float64, copy=False).reshape(len(converted), -1).T
    if given is converted and converted.dtype == np.float64:
        return [*map(Floats, floats)]
    try:
        read = (
            [as_numbers(given, "y", len(converted))]
            if converted.ndim == 1
            else as_table(given).columns
        )
    except InputError:  # such as a sparse matrix or numerals as text, which scikit-learn reads
        is_single = getattr(given, "dtype", None) == np.float32
        return [Floats(values, "float32" if is_single else "float64") for values in floats]
    return [_as_given(*pair) for pair in zip(read, floats, strict=True)]


def floats_of(table: Table) -> FloatArray:
    """A table of numbers, each rounded to the nearest float."""
    if table.matrix is not None:
        return table.matrix
    return np.column_stack([c.rounded() for c in table.columns if not isinstance(c, Levels)])


def row_weights(sample_weight: object, n_rows: int) -> Numbers | None:
    """scikit-learn takes one number to stand for every row."""
    if sample_weight is None:
        return None
    given = np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = as_weights(given, n_rows)
    if not (weights.values if isinstance(weights, Floats) else weights.numerators).any():
        raise InputError("sample_weight is all zeros, which leaves no rows")
    return weights


def unsupported(name: str, value: object, why: str) -> InputError:
    """A parameter is refused rather than given another meaning."""
    return InputError(f"{name}={value!r} is not supported: {why}")


def _as_given(original: Column, floats: FloatArray) -> Numbers:
    """The original if floats may miss a value, or the midpoint of two."""
    if isinstance(original, Rationals):
        is_long = (np.abs(floats) >= 2 ** (PRECISION - 1)).any()
        return original if original.denominator > 1 or is_long else Floats(floats)
    return Floats(floats, original.source if isinstance(original, Floats) else "float64")
