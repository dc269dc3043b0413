"""The exceptions that Weft raises, besides Python's own."""


class Error(Exception):
    """A fault in a model, a module or the arguments of a call."""

    __module__ = "weft"


class UnsupportedError(Error):
    """A valid model needs a feature that Weft lacks. The message names it."""

    __module__ = "weft"


class FormatError(Error):
    """A file is no ONNX model, or is damaged. The message says how to get one."""

    __module__ = "weft"


class CancelledError(Error):
    """`Model.cancel` stopped the call."""

    __module__ = "weft"


class InconclusiveError(Error):
    """Validation found no fault, but could not have: it met a race, or compared nothing."""

    __module__ = "weft"


class ValidationError(Error):
    """A pass changed what a program means."""

    __module__ = "weft"

    def __init__(self, message: str, guilty_pass: str, reproducer: str) -> None:
        super().__init__(message, guilty_pass, reproducer)
        self.guilty_pass = guilty_pass
        """The first pass at fault, with its options."""
        self.reproducer = reproducer
        """A file test that fails for as long as the fault is there."""

    def __str__(self) -> str:
        return str(self.args[0])
