"""The exceptions for input that cannot be used. Pages, the API and commands show their messages."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line that names the cause."""


class MissingExtra(InputError, ImportError):
    """What the user asked for needs an extra that is not installed. See `pipeline.extras`."""


class ChoiceError(InputError):
    """A query's `parameter` names something that is not there. `valid` are its other values."""

    def __init__(self, message: str, parameter: str, valid: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.parameter, self.valid = parameter, [str(value) for value in valid]


class InapplicableChoice(ChoiceError):
    """A query's `parameter` does not go with its other choices."""
