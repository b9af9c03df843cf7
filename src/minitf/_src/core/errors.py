"""The errors that running an op can raise, under TensorFlow's names."""

import traceback
from typing import Any


class OpError(Exception):
    """An op failed while it ran.

    Takes a message, or TensorFlow's `(node_def, op, message)`.
    """

    error_code = 2  # The number of the status, which TensorFlow shares with gRPC.

    def __init__(
        self,
        node_def: Any = None,
        op: Any = None,
        message: Any = None,
        error_code: Any = None,
        *payloads: Any,
    ) -> None:
        super().__init__((node_def or "") if message is None else message)
        self.node_def: Any = None if message is None else node_def
        self.op: Any = None if message is None else op
        if type(self) is OpError and error_code is not None:  # A subclass has its own.
            self.error_code = error_code
        self.is_located = False  # Whether the message already names the op and the user's line.

    @property
    def message(self) -> str:
        return str(self)


class InvalidArgumentError(OpError):
    """An op was given a value that it cannot work on.

    >>> try:
    ...     tf.gather([1, 2], 5)
    ... except tf.errors.InvalidArgumentError as error:
    ...     print(error.error_code)
    3
    """

    error_code = 3


class BadArgumentError(InvalidArgumentError, ValueError):
    """TensorFlow raises one class or the other, depending on where it happens to check."""


class WrongTensorError(InvalidArgumentError, TypeError):
    """A concrete function was given a tensor that it was not traced for."""


class MismatchError(TypeError, ValueError):
    """A value differs between branches, or between the trips of a loop."""


class FailedPreconditionError(OpError):
    """Something that the op relies on does not hold."""

    error_code = 9


class NotSavableError(FailedPreconditionError, ValueError):
    """Something holds Python code or objects, which no file of minitf's can."""


class OutOfRangeError(OpError):
    """An iterator was read past its end."""

    error_code = 11


class NotFoundError(OpError):
    """A file or a name does not exist."""

    error_code = 5


class AlreadyExistsError(OpError):
    """A file to be created exists already."""

    error_code = 6


class PermissionDeniedError(OpError):
    """The operating system refused access to a file."""

    error_code = 7


class DataLossError(OpError):
    """A file is cut short or corrupt."""

    error_code = 15


class ResourceExhaustedError(OpError):
    """There is not enough memory or disk."""

    error_code = 8


class UnimplementedError(OpError):
    """minitf does not support this use of the op."""

    error_code = 12


class UnknownError(OpError):
    """Python code that an op called raised an exception."""

    error_code = 2


class AbortedError(OpError):
    """Work was given up because of a conflict with other work."""

    error_code = 10


class CancelledError(OpError):
    """Work was called off before it finished."""

    error_code = 1


class DeadlineExceededError(OpError):
    """Work took longer than it was allowed."""

    error_code = 4


class InternalError(OpError):
    """Something that should always hold did not."""

    error_code = 13


class UnauthenticatedError(OpError):
    """A service did not accept the credentials."""

    error_code = 16


class UnavailableError(OpError):
    """A service cannot be reached for now."""

    error_code = 14


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked a symbolic tensor for a value that it does not have yet."""


# `ignore_errors` lets these through.
NO_FAULT_OF_THE_DATA = (
    AbortedError,
    CancelledError,
    DeadlineExceededError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
_COUNTERPARTS: list[tuple[type[Exception], type[OpError]]] = [
    (FileNotFoundError, NotFoundError),
    (FileExistsError, AlreadyExistsError),
    (PermissionError, PermissionDeniedError),
    (OSError, FailedPreconditionError),
    (MemoryError, ResourceExhaustedError),
    (NotImplementedError, UnimplementedError),
]


def as_op_error(error: Exception) -> OpError:
    """The `tf.errors` counterpart of whatever a kernel raised, so that NumPy's never show."""
    if isinstance(error, OpError):
        return error
    kinds = (ours for theirs, ours in _COUNTERPARTS if isinstance(error, theirs))
    return next(kinds, InvalidArgumentError)(str(error))


def from_python(error: Exception, who: str) -> OpError:
    """TensorFlow's counterpart of an exception that the user's own Python code raised."""
    if isinstance(error, OpError):
        return error
    kind: type[OpError] = UnknownError
    if isinstance(error, StopIteration):
        kind = OutOfRangeError
    elif isinstance(error, TypeError | ValueError | MemoryError | NotImplementedError):
        kind = type(as_op_error(error))
    ours = kind(f"{who} raised {type(error).__name__}: {error}")
    ours.__cause__ = error
    return ours


def forget_frames(error: OpError) -> None:
    """Frames would keep chunks alive, and all that a callback held. A cause's stay as text."""
    error.__traceback__ = error.__context__ = None
    cause, seen = error.__cause__, set()
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        if cause.__traceback__ is not None:
            lines = traceback.format_tb(cause.__traceback__)
            cause.add_note("".join(["Raised at:\n", *lines]).rstrip())
            cause.__traceback__ = None
        cause = cause.__cause__ or cause.__context__
