"""What the library raises when the caller, not the library, must change something."""


class InputError(ValueError):
    """Data or an option that cannot be used. The message names the row, column or option."""


class LimitError(InputError):
    """Input that is well formed, but past one of the library's stated limits."""
