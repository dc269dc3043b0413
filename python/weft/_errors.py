"""The exceptions that Weft raises, besides Python's own."""

import collections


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


# An exception in a user's op cannot pass through Weft's threads and its compiled code. It waits
# here while its text travels in an error's message. One that no error reports is pushed out.
_waiting: collections.deque[tuple[str, BaseException]] = collections.deque(maxlen=32)
# An external function has no room for a longer reason.
_MOST_BYTES = 240


def remember(error: BaseException, text: str = "") -> str:
    """Gives the text by which `exception_for` will know `error`."""
    if not text:
        import traceback

        summary = traceback.format_exception_only(error)[0].strip()
        text = f"it raised {summary}".encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore")
    text = text.partition("\0")[0]
    _waiting.append((text, error))
    return text


def exception_for(kind: type[Error], message: str) -> BaseException:
    """What to raise for an error of the native module: the user's own exception, if it was one."""
    # One text may be the start of another. Among equals, the newest comes first.
    newest_first = list(_waiting)[::-1]
    for entry in sorted(newest_first, key=lambda each: -len(each[0])):
        text, original = entry
        if text not in message:
            continue
        try:
            _waiting.remove(entry)
        except ValueError:
            # Another thread has taken it.
            continue
        if type(original) is Error:
            error = kind(message)
            error.__cause__ = original
            return error
        original.add_note(message)
        return original
    return kind(message)
