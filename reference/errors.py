"""What the library raises when the caller, not the library, must change something."""


class ColumnPlace(str):
    """A column of X as a message names it, such as "column 'age'" or "column 2"."""

    key: str | int
    """Its name or, if it has none, its index."""

    @classmethod
    def of(cls, key: str | int) -> "ColumnPlace":
        place = cls(f"column {key!r}")
        place.key = key
        return place


class InputError(ValueError):
    """Data or an option that cannot be used. The message names the row, column or option.

    Parameters
    ----------
    problem : str
        The whole message or, given a row, what is wrong there.
    place : str, optional
        The column or the argument that holds the row, as the message names it.
    row : int, optional
        The row at fault, counted from 0.

    Attributes
    ----------
    column : str, int or None
        Where one cell is at fault: the name or index of its column of X, or the name of its
        argument, such as "weights".
    row : int or None
        The row at fault, if there is one.

    Examples
    --------
    >>> error = InputError("is negative", "weights", row=3)
    >>> str(error), error.column, error.row
    ('weights, row 3 is negative', 'weights', 3)
    >>> error.located("line 5")
    'weights, line 5 is negative'
    """

    def __init__(self, problem: str, place: str = "", row: int | None = None) -> None:
        self.problem, self.place, self.row = problem, place, None if row is None else int(row)
        self.column = place.key if isinstance(place, ColumnPlace) else place or None
        super().__init__(problem if row is None else self.located(f"row {row}"))

    def located(self, row: str) -> str:
        """The message with another name for the row.

        Parameters
        ----------
        row : str
            What to call the row, such as "line 7" for its place in a file.

        Returns
        -------
        str
            The message.
        """
        return f"{self.place}, {row} {self.problem}" if self.place else f"{row}: {self.problem}"


class LimitError(InputError):
    """Input that is well formed, but past one of the library's stated limits."""
