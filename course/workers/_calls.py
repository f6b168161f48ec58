"""What every backend shares: the object that holds a worker, and the errors."""

import os
import traceback
from collections.abc import Callable
from typing import Any, Protocol

import cloudpickle

from course import runtime
from course.errors import CourseError

BUILD = "__init__"  # the first call that a host gets: its argument makes the worker
Reply = tuple[bool, Any]  # (True, the result) or (False, what `describe` gives)


class WorkerError(RuntimeError):
    """A worker raised an exception. The message ends with its traceback."""

    def __init__(self, message: str, advice: str | None = None) -> None:
        super().__init__(message)
        self.advice = advice  # the exception's own message, if it was a CourseError


class WorkerDied(WorkerError):
    """A worker's process or machine ended without replying."""


class Link(Protocol):
    """The controller's end of one worker."""

    def call(self, method: str, args: tuple[Any, ...]) -> Reply:
        """Block until the worker replies; raise WorkerDied if it never will."""

    def kill(self) -> None:
        """End the worker, from any thread."""


class Host:
    """Holds a worker where it runs. Failures leave as text, since not every exception pickles."""

    def call(self, method: str, args: tuple[Any, ...]) -> Reply:
        try:
            if method == BUILD:
                make, index = args
                self._worker = make(index)
                return True, None
            return True, getattr(self._worker, method)(*args)
        except BaseException as error:
            return False, describe(error)

    def call_packed(self, request: bytes) -> bytes:
        """The same across a process boundary, where packing and unpacking can fail too."""
        try:
            return cloudpickle.dumps(self.call(*cloudpickle.loads(request)))
        except Exception as error:
            return cloudpickle.dumps((False, describe(error)))

    def kill(self) -> None:
        """A thread can't be killed: it ends with its current call."""


class Packed:
    """Carries `make` to another process, and there starts TensorFlow before unpacking it."""

    def __init__(self, make: Callable[[int], Any], tensorflow: bool) -> None:
        self._packed, self._tensorflow = cloudpickle.dumps(make), tensorflow
        self._use_gpu = runtime.use_gpu()

    def __call__(self, index: int) -> Any:
        os.environ["COURSE_GPU"] = str(int(self._use_gpu))  # a cluster's nodes don't inherit it
        runtime.quiet_pygame()
        if self._tensorflow:
            runtime.start(threads=1)  # the workers already fill the cores
        return cloudpickle.loads(self._packed)(index)


def describe(error: BaseException) -> tuple[str, str | None]:
    """The error in a line followed by its traceback, and `WorkerError.advice`."""
    text = f"{type(error).__name__}: {error}\n\n{''.join(traceback.format_exception(error))}"
    return text, str(error) if isinstance(error, CourseError) else None
